#include "notice.h"

#include "base.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/uio.h>

/* A write to a closed pipe would kill the job with SIGPIPE, and one to a full pipe would stall it.
 */
static bool stderr_is_writable(void) {
    struct pollfd target = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec no_wait = {0, 0};
    return syscall(SYS_ppoll, &target, 1, &no_wait, NULL, 0) == 1 && target.revents == POLLOUT;
}

void notice_failure(const char *reason) {
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&said) || !stderr_is_writable())
        return;
    static const char prefix[] = "gpuwhy: not recording: ";
    struct iovec parts[] = {
        {(void *)prefix, sizeof prefix - 1}, {(void *)reason, strlen(reason)}, {"\n", 1}};
    syscall(SYS_writev, STDERR_FILENO, parts, COUNT_OF(parts));
}
