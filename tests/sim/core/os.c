#include "core/os.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A sleep overshoots by the timer slack plus a wake-up, so the end of every wait is spun. */
enum { SPIN_NS = 250000, SECOND_NS = 1000000000 };
enum { UNLOCKED, LOCKED, CONTENDED };

uint64_t sim_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + now.tv_nsec;
}

void sim_sleep(uint64_t duration_ns) {
    struct timespec duration = {duration_ns / SECOND_NS, duration_ns % SECOND_NS};
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &duration, NULL);
}

void sim_wait_until(uint64_t deadline_ns) {
    for (uint64_t now = sim_now(); now < deadline_ns; now = sim_now())
        if (deadline_ns - now > SPIN_NS)
            sim_sleep(deadline_ns - now - SPIN_NS);
}

void sim_lock(sim_mutex *mutex) {
    int expected = UNLOCKED;
    if (atomic_compare_exchange_strong(mutex, &expected, LOCKED))
        return;
    while (atomic_exchange(mutex, CONTENDED) != UNLOCKED)
        syscall(SYS_futex, mutex, FUTEX_WAIT_PRIVATE, CONTENDED, NULL, NULL, 0);
}

void sim_unlock(sim_mutex *mutex) {
    if (atomic_exchange(mutex, UNLOCKED) == CONTENDED)
        syscall(SYS_futex, mutex, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void sim_sleep_while_zero(atomic_int *word) {
    while (!*word)
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

void sim_wake(atomic_int *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void sim_start_thread(void *(*function)(void *)) {
    sigset_t all, previous;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        sim_abort("cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_detach(thread);
}

/* Caching is safe across fork: only a process that has started CUDA asks, and its children can't.
 */
uint32_t sim_thread_id(void) {
    static _Thread_local uint32_t id;
    if (!id)
        id = syscall(SYS_gettid);
    return id;
}

void sim_write(int descriptor, const char *bytes, size_t count) {
    while (count) {
        long written = syscall(SYS_write, descriptor, bytes, count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        bytes += written;
        count -= written;
    }
}

/* The id is zero for a process in another PID namespace. */
bool sim_has_ended(int process_id) {
    return process_id > 0 && kill(process_id, 0) != 0 && errno == ESRCH;
}

void *sim_segment_attach(int segment, int flags) {
    void *address = shmat(segment, NULL, flags);
    return (intptr_t)address == -1 ? NULL : address;
}

void *sim_segment_create(size_t bytes, int *segment) {
    *segment = shmget(IPC_PRIVATE, bytes, SHM_NORESERVE | 0644);
    if (*segment < 0)
        return NULL;
    void *address = sim_segment_attach(*segment, 0);
    shmctl(*segment, IPC_RMID, NULL);
    return address;
}

void *sim_zeroed(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory)
        sim_abort("out of host memory");
    return memory;
}

char *sim_copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(sim_zeroed(size), text, size);
}

static void say(const char *format, va_list arguments) {
    char line[512] = "gpusim: ";
    size_t length = strlen(line);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misfires when given several files. */
    vsnprintf(line + length, sizeof line - length, format, arguments);
    length = strlen(line);
    line[length] = '\n';
    sim_write(STDERR_FILENO, line, length + 1);
}

void sim_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void sim_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    abort();
}
