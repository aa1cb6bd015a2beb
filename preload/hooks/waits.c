/* Semaphores and condition variables: who waited on an address, and who woke it. */
#include "hooks/timed.h"
#include "stacks/python.h"

#include <sys/mman.h>

#define WAITER_BUCKETS 1024U

/* Python posts a semaphore at every lock release, mostly with nobody waiting. These counts let the
 * hooks skip those. Forks share them, as they share multiprocessing's semaphores. A count left too
 * high by a collision or a cancelled wait only costs needless records. */
static _Atomic uint32_t private_counts[WAITER_BUCKETS];
static _Atomic uint32_t *waiter_counts = private_counts;

__attribute__((constructor)) static void share_counts_with_forks(void) {
    void *counts = mmap(NULL, sizeof private_counts, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (counts != MAP_FAILED)
        waiter_counts = counts;
}

static _Atomic uint32_t *waiters_on(const void *address) {
    return &waiter_counts[hash_mix(0, (uintptr_t)address) % WAITER_BUCKETS];
}

static ALWAYS_INLINE bool is_worth_recording_wake(const void *address) {
    return !python_is_interpreter_lock(address) &&
           atomic_load_explicit(waiters_on(address), memory_order_relaxed) > 0;
}

#define WAIT_HOOK(function, parameters, arguments)                                                 \
    LIBC_HOOK(int, function, parameters, NOT_IN_HANDLERS) {                                        \
        struct call call;                                                                          \
        call_begin(&call, &function##_hook,                                                        \
                   python_is_interpreter_lock(address) ? CALL_INTERPRETER_LOCK : CALL_WAIT,        \
                   (intptr_t)address, CALLER);                                                     \
        _Atomic uint32_t *waiters = call.recorder ? waiters_on(address) : NULL;                    \
        if (waiters)                                                                               \
            atomic_fetch_add(waiters, 1);                                                          \
        int result = REAL(function) arguments;                                                     \
        if (waiters)                                                                               \
            atomic_fetch_sub(waiters, 1);                                                          \
        END_WITH_STATUS;                                                                           \
        return result;                                                                             \
    }

#define WAKE_HOOK(safety, function)                                                                \
    LIBC_HOOK(int, function, (void *address), safety) {                                            \
        if (!is_worth_recording_wake(address))                                                     \
            return REAL(function)(address);                                                        \
        struct call call;                                                                          \
        call_begin(&call, &function##_hook, CALL_WAKE, (intptr_t)address, CALLER);                 \
        int result = REAL(function)(address);                                                      \
        END_WITH_STATUS;                                                                           \
        return result;                                                                             \
    }

// clang-format off
WAIT_HOOK(sem_wait, (void *address), (address))
WAIT_HOOK(sem_timedwait, (void *address, const void *until), (address, until))
WAIT_HOOK(sem_clockwait, (void *address, int clock, const void *until), (address, clock, until))
WAIT_HOOK(pthread_cond_wait, (void *address, void *mutex), (address, mutex))
WAIT_HOOK(pthread_cond_timedwait, (void *address, void *mutex, const void *until), (address, mutex, until))
WAIT_HOOK(pthread_cond_clockwait, (void *address, void *mutex, int clock, const void *until), (address, mutex, clock, until))
WAKE_HOOK(IN_HANDLERS, sem_post)
WAKE_HOOK(NOT_IN_HANDLERS, pthread_cond_signal)
WAKE_HOOK(NOT_IN_HANDLERS, pthread_cond_broadcast)
// clang-format on

/* Waits for a thread or process to end. They have no waker, but must not pass for CPU work. */
TIMED_HOOK(NOT_IN_HANDLERS, CALL_WAIT, 0, END_WITH_STATUS, int, pthread_join,
           (unsigned long thread, void **value), (thread, value))
TIMED_HOOK(IN_HANDLERS, CALL_WAIT, 0, call_end(&call, result <= 0, 0), int, waitpid,
           (int pid, int *status, int options), (pid, status, options))
