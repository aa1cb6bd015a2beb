#include "collect/stacks/remote_memory.h"

#include <errno.h>
#include <string.h>

struct iovec remote_range(uint64_t address, size_t bytes) {
    return (struct iovec){(void *)(uintptr_t)address, bytes};
}

bool remote_read(struct remote *remote, uint64_t address, void *to, size_t bytes) {
    struct iovec local = {to, bytes};
    struct iovec range = remote_range(address, bytes);
    ssize_t result = process_vm_readv(remote->pid, &local, 1, &range, 1, 0);
    remote->denied |= result < 0 && (errno == EPERM || errno == ENOSYS);
    remote->succeeded |= result > 0;
    return result == (ssize_t)bytes;
}

uint64_t remote_word(struct remote *remote, uint64_t address) {
    uint64_t page = address & ~(uint64_t)(PAGE_BYTES - 1);
    if (!page || address % 8)
        return 0;
    size_t index = 0;
    while (index < remote->page_count && remote->addresses[index] != page)
        index++;
    if (index == remote->page_count) {
        if (index == CACHED_PAGES)
            index = remote->page_count = 0;
        if (!remote_read(remote, page, remote->pages[index], PAGE_BYTES))
            return 0;
        remote->addresses[remote->page_count++] = page;
    }
    uint64_t word;
    memcpy(&word, remote->pages[index] + (address - page), sizeof word);
    return word;
}
