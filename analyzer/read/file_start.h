/* A file's first bytes, unpacked, and what to say of a file that is in none of our formats. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define START_BYTES 4096U

struct file_start {
    char bytes[START_BYTES + 1];
    size_t count;
    bool is_compressed;
};

/* Returns NULL, or a new text that says why there are none. */
char *file_start_read(struct file_start *start, const char *path);

/* One of Nsight Systems' own reports, which must be exported first. */
bool file_is_nsys_report(const struct file_start *start, const char *path);

/* A new text. */
char *file_describe_foreign(const struct file_start *start, const char *path);
