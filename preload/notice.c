#include "notice.h"

#include "base.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/uio.h>

/* A write to a full pipe would stall the job. */
static bool stderr_is_writable(void) {
    struct pollfd target = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec no_wait = {0, 0};
    return syscall(SYS_ppoll, &target, 1, &no_wait, NULL, 0) == 1 && target.revents == POLLOUT;
}

static void discard_if_new(int number, const sigset_t *pending_before) {
    uint64_t one = 1ULL << (number - 1);
    if (!sigismember(pending_before, number))
        syscall(SYS_rt_sigtimedwait, &one, NULL, &(struct timespec){0, 0}, sizeof one);
}

/* A write can raise SIGPIPE or SIGXFSZ, which would kill the job, or SIGTTOU, which would stop it
 * and is not raised while it is blocked. */
static void write_without_signals(const struct iovec *parts, size_t count) {
    sigset_t all;
    sigset_t previous;
    sigset_t pending;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    sigpending(&pending);
    if (syscall(SYS_writev, STDERR_FILENO, parts, count) < 0) {
        discard_if_new(SIGPIPE, &pending);
        discard_if_new(SIGXFSZ, &pending);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void notice_failure(const char *reason) {
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&said) || !stderr_is_writable())
        return;
    static const char prefix[] = "gpuwhy: not recording: ";
    struct iovec parts[] = {
        {(void *)prefix, sizeof prefix - 1}, {(void *)reason, strlen(reason)}, {"\n", 1}};
    write_without_signals(parts, COUNT_OF(parts));
}
