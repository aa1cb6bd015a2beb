/* Tells the collector what a descriptor refers to, once per thread and per use of its number. */
#ifndef GPUWHY_DESCRIPTORS_H
#define GPUWHY_DESCRIPTORS_H

#include "thread.h"

/* Numbers that share a counter only cause each other a needless second description. */
#define REUSE_COUNTER_COUNT 1024U

extern HIDDEN _Atomic uint32_t descriptor_reuses[REUSE_COUNTER_COUNT];

static inline uint64_t descriptor_version(unsigned fd) {
    uint64_t reuses =
        atomic_load_explicit(&descriptor_reuses[fd % REUSE_COUNTER_COUNT], memory_order_relaxed);
    return reuses << 32 | (fd + 1);
}

static inline bool descriptor_is_described(const struct recorder *recorder, unsigned fd) {
    return recorder->described[fd % DESCRIPTOR_CACHE_SIZE] == descriptor_version(fd);
}

uint64_t descriptor_describe_anew(struct recorder *recorder, int fd);

/* Returns the value for record_call.object. */
static inline uint64_t descriptor_describe(struct recorder *recorder, int fd) {
    if (fd < 0)
        return NO_DESCRIPTOR;
    return LIKELY(descriptor_is_described(recorder, fd)) ? (uint64_t)fd
                                                         : descriptor_describe_anew(recorder, fd);
}

/* Whether the calling thread has described the descriptor as it is now. */
bool descriptor_was_used(int fd);

/* The number was closed or reassigned. Harmless in a vfork child. */
void descriptor_forget(int fd);
void descriptor_forget_all(void);

/* The two ends of a socket pair have different inodes, but one wakes the other. */
void descriptor_record_pair(struct recorder *recorder, const int pair[2]);

#endif
