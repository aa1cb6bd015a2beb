/* Small helpers for code that runs inside someone else's process. The library calls no function
 * that it hooks: where it needs one, it makes the system call itself. */
#ifndef GPUWHY_BASE_H
#define GPUWHY_BASE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define ALWAYS_INLINE inline __attribute__((always_inline))
/* For the rare branch of a hot function, which would otherwise make every call save registers. */
#define COLD __attribute__((cold, noinline))
/* For what every hooked call uses. A job's work between calls pushes it out of the processor's
 * caches, so it is kept together, on few lines and pages. */
#define HOT __attribute__((hot))
#define HOT_DATA __attribute__((section(".data.hot")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define READ_RELAXED(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define WRITE_RELAXED(variable, value)                                                             \
    atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline void close_quietly(int fd) {
    syscall(SYS_close, fd);
}

static inline uint32_t current_tid(void) {
    return (uint32_t)syscall(SYS_gettid);
}

/* A handler runs with its signal blocked. */
static inline bool is_surely_outside_handler(void) {
    uint64_t blocked = 1;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    return blocked == 0;
}

static inline uint64_t load_u64(const void *base, size_t offset) {
    uint64_t value;
    memcpy(&value, (const char *)base + offset, sizeof value);
    return value;
}

static inline uint32_t load_u32(const void *base, size_t offset) {
    uint32_t value;
    memcpy(&value, (const char *)base + offset, sizeof value);
    return value;
}

static inline const char *load_pointer(const void *base, size_t offset) {
    const char *value;
    memcpy(&value, (const char *)base + offset, sizeof value);
    return value;
}

#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * HASH_MULTIPLIER;
    return hash ^ (hash >> 32);
}

/* Kernels' names run to hundreds of bytes, so four hashes advance side by side. */
static inline uint64_t hash_text(const char *text, size_t length) {
    uint64_t hash = hash_mix(1, length);
    size_t at = 0;
    if (length >= 32) {
        uint64_t a = hash, b = hash, c = hash, d = hash;
        for (; at + 32 <= length; at += 32) {
            a = hash_mix(a, load_u64(text, at));
            b = hash_mix(b, load_u64(text, at + 8));
            c = hash_mix(c, load_u64(text, at + 16));
            d = hash_mix(d, load_u64(text, at + 24));
        }
        hash = hash_mix(hash_mix(hash_mix(hash_mix(0, a), b), c), d);
    }
    for (; at + 8 <= length; at += 8)
        hash = hash_mix(hash, load_u64(text, at));
    uint64_t rest = 0;
    if (length >= 8)
        rest = load_u64(text, length - 8);
    else
        memcpy(&rest, text, length);
    return hash_mix(hash, rest) | 1;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
