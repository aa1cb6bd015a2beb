#include "hooks/older_libc.h"

#include "base.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#define NS_PER_SECOND 1000000000L
/* Far enough to mean never, and near enough to add to any clock. */
#define FAR_SECONDS (1L << 40)

static long not_implemented(void) {
    errno = ENOSYS;
    return -1;
}

static bool is_valid_deadline(clockid_t clock, const struct timespec *until) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && until->tv_nsec >= 0 &&
           until->tv_nsec < NS_PER_SECOND;
}

static struct timespec on_other_clock(struct timespec until, clockid_t from, clockid_t to) {
    if (from == to || until.tv_sec < 0 || until.tv_sec > FAR_SECONDS)
        return until;
    /* In this order, the time between the readings can only make the deadline later. */
    struct timespec old_now;
    struct timespec new_now;
    clock_gettime(from, &old_now);
    clock_gettime(to, &new_now);
    long nanoseconds = until.tv_nsec - old_now.tv_nsec + new_now.tv_nsec + NS_PER_SECOND;
    until.tv_sec += new_now.tv_sec - old_now.tv_sec + nanoseconds / NS_PER_SECOND - 1;
    until.tv_nsec = nanoseconds % NS_PER_SECOND;
    return until;
}

static int wait_for_semaphore(sem_t *semaphore, clockid_t clock, const struct timespec *until) {
    if (!is_valid_deadline(clock, until)) {
        errno = EINVAL;
        return -1;
    }
    struct timespec deadline = on_other_clock(*until, clock, CLOCK_REALTIME);
    return sem_timedwait(semaphore, &deadline);
}

/* No call returns it, and its place varies by version. It is the one bit that a new monotonic
 * condition variable has set, and it never changes. */
static clockid_t clock_of(const pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_cond_t monotonic = PTHREAD_COND_INITIALIZER;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monotonic, &attributes);
    for (size_t i = 0; i < sizeof monotonic; i++)
        if (((const char *)&monotonic)[i] & ((const volatile char *)condition)[i])
            return CLOCK_MONOTONIC;
    return CLOCK_REALTIME;
}

static int wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                              const struct timespec *until) {
    if (!is_valid_deadline(clock, until))
        return EINVAL;
    struct timespec deadline = on_other_clock(*until, clock, clock_of(condition));
    return pthread_cond_timedwait(condition, mutex, &deadline);
}

static void close_from(int first) {
    first = first > 0 ? first : 0;
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
        close_quietly((int)fd);
}

void *older_libc_stand_in(const char *name) {
    if (strcmp(name, "sem_clockwait") == 0)
        return (void *)wait_for_semaphore;
    if (strcmp(name, "pthread_cond_clockwait") == 0)
        return (void *)wait_for_condition;
    if (strcmp(name, "closefrom") == 0)
        return (void *)close_from;
    return (void *)not_implemented;
}
