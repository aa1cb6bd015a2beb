/* Sleeps, and waits on several descriptors. Such a wait is recorded against the first that became
 * ready, since its writer is the waker. */
#include "hooks/timed.h"

#include <poll.h>
#include <sys/select.h>

static void end_poll(struct call *call, int ready, const struct pollfd *fds, nfds_t count) {
    for (nfds_t i = 0; call->recorder && ready > 0 && i < count; i++) {
        if (fds[i].revents) {
            call_set_descriptor(call, fds[i].fd);
            break;
        }
    }
    call_end(call, ready <= 0, 0);
}

/* The count may overstate the set, as in select(getdtablesize(), ...): the kernel stops at the last
 * open descriptor. So no more is read than an ordinary set holds. */
static void end_select(struct call *call, int ready, const unsigned long *readable, int count) {
    if (count > FD_SETSIZE)
        count = FD_SETSIZE;
    for (int word = 0; call->recorder && ready > 0 && readable && word * NFDBITS < count; word++) {
        if (readable[word]) {
            call_set_descriptor(call, word * NFDBITS + __builtin_ctzl(readable[word]));
            break;
        }
    }
    call_end(call, ready <= 0, 0);
}

#define POLL_HOOK(...)                                                                             \
    TIMED_HOOK(IN_HANDLERS, CALL_POLL, -1, end_poll(&call, result, fds, n), int, __VA_ARGS__)
/* Python before 3.11 sleeps in a select on nothing. */
#define SELECT_HOOK(...)                                                                           \
    TIMED_HOOK(IN_HANDLERS, n ? CALL_POLL : CALL_SLEEP, n ? -1 : 0,                                \
               end_select(&call, result, in, n), int, __VA_ARGS__)
#define EPOLL_HOOK(...)                                                                            \
    TIMED_HOOK(IN_HANDLERS, CALL_POLL, -1, call_end(&call, result <= 0, 0), int, __VA_ARGS__)
#define SLEEP_HOOK(...) TIMED_HOOK(IN_HANDLERS, CALL_SLEEP, 0, END_WITH_STATUS, __VA_ARGS__)

// clang-format off
POLL_HOOK(poll, (struct pollfd *fds, nfds_t n, int timeout), (fds, n, timeout))
POLL_HOOK(__poll_chk, (struct pollfd *fds, nfds_t n, int timeout, size_t room), (fds, n, timeout, room))
POLL_HOOK(ppoll, (struct pollfd *fds, nfds_t n, const void *timeout, const void *mask), (fds, n, timeout, mask))
POLL_HOOK(__ppoll_chk, (struct pollfd *fds, nfds_t n, const void *timeout, const void *mask, size_t room), (fds, n, timeout, mask, room))
SELECT_HOOK(select, (int n, void *in, void *out, void *errors, void *timeout), (n, in, out, errors, timeout))
SELECT_HOOK(pselect, (int n, void *in, void *out, void *errors, const void *timeout, const void *mask), (n, in, out, errors, timeout, mask))
EPOLL_HOOK(epoll_wait, (int fd, void *events, int n, int timeout), (fd, events, n, timeout))
EPOLL_HOOK(epoll_pwait, (int fd, void *events, int n, int timeout, const void *mask), (fd, events, n, timeout, mask))

SLEEP_HOOK(unsigned, sleep, (unsigned seconds), (seconds))
SLEEP_HOOK(int, usleep, (unsigned microseconds), (microseconds))
SLEEP_HOOK(int, nanosleep, (const void *time, void *left), (time, left))
SLEEP_HOOK(int, clock_nanosleep, (int clock, int flags, const void *time, void *left), (clock, flags, time, left))
// clang-format on
