/* Reads a running process's memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#define PAGE_BYTES 4096U
#define CACHED_PAGES 16U

/* Frames lie close together, and reading whole pages takes few calls and shows one moment. */
struct remote {
    pid_t pid;
    bool denied;
    bool succeeded;
    size_t page_count;
    uint64_t addresses[CACHED_PAGES];
    uint8_t pages[CACHED_PAGES][PAGE_BYTES];
};

struct iovec remote_range(uint64_t address, size_t bytes);
bool remote_read(struct remote *remote, uint64_t address, void *to, size_t bytes);

/* Through the cache. 0 if the word cannot be read. */
uint64_t remote_word(struct remote *remote, uint64_t address);
