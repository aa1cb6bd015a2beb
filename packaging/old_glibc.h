/* What gpuwhy uses and glibc 2.17 lacks. Release builds include this before each source file. */
#if !defined(GPUWHY_OLD_GLIBC_H) && !defined(__cplusplus)
#define GPUWHY_OLD_GLIBC_H

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The running kernel decides whether these work. */
#define SYS_pidfd_send_signal 424
#define SYS_pidfd_open 434
#define SYS_close_range 436
#define SYS_quotactl_fd 443
#define MADV_WIPEONFORK 18
#define MFD_CLOEXEC 1U
#define MFD_ALLOW_SEALING 2U
#define F_ADD_SEALS 1033
#define F_GET_SEALS 1034
#define F_SEAL_SEAL 1
#define F_SEAL_SHRINK 2
#define F_SEAL_GROW 4

static inline void *reallocarray(void *memory, size_t count, size_t size) {
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(memory, bytes);
    errno = ENOMEM;
    return NULL;
}

static inline void closefrom(int first) {
    if (syscall(SYS_close_range, first, ~0U, 0) != 0)
        for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
            close((int)fd);
}

/* Only for a condition variable with the default attributes. */
static inline int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                         clockid_t clock, const struct timespec *until) {
    const int64_t second = 1000000000;
    struct timespec now;
    struct timespec wall;
    clock_gettime(clock, &now);
    clock_gettime(CLOCK_REALTIME, &wall);
    int64_t deadline = (until->tv_sec - now.tv_sec + wall.tv_sec) * second + until->tv_nsec -
                       now.tv_nsec + wall.tv_nsec;
    return pthread_cond_timedwait(condition, mutex,
                                  &(struct timespec){deadline / second, deadline % second});
}

#endif
