#include "descriptors.h"
#include "hooks/timed.h"

static void end_accept(struct call *call, int fd) {
    descriptor_forget(fd);
    call_end(call, fd < 0, 0);
}

static void end_socketpair(struct call *call, int result, const int *pair) {
    if (result == 0) {
        descriptor_forget(pair[0]);
        descriptor_forget(pair[1]);
        call_set_socket_pair(call, pair);
    }
    call_end(call, result != 0, 0);
}

// clang-format off
IO_HOOK(CALL_READ, recv, (int fd, void *to, size_t n, int flags), (fd, to, n, flags))
IO_HOOK(CALL_READ, __recv_chk, (int fd, void *to, size_t n, size_t room, int flags), (fd, to, n, room, flags))
IO_HOOK(CALL_READ, recvfrom, (int fd, void *to, size_t n, int flags, void *peer, void *length), (fd, to, n, flags, peer, length))
IO_HOOK(CALL_READ, __recvfrom_chk, (int fd, void *to, size_t n, size_t room, int flags, void *peer, void *length), (fd, to, n, room, flags, peer, length))
IO_HOOK(CALL_READ, recvmsg, (int fd, void *message, int flags), (fd, message, flags))
IO_HOOK(CALL_WRITE, send, (int fd, const void *from, size_t n, int flags), (fd, from, n, flags))
IO_HOOK(CALL_WRITE, sendto, (int fd, const void *from, size_t n, int flags, const void *peer, unsigned length), (fd, from, n, flags, peer, length))
IO_HOOK(CALL_WRITE, sendmsg, (int fd, const void *message, int flags), (fd, message, flags))

TIMED_HOOK(IN_HANDLERS, CALL_CONNECT, fd, END_WITH_STATUS, int, connect, (int fd, const void *peer, unsigned length), (fd, peer, length))
TIMED_HOOK(IN_HANDLERS, CALL_CONNECT, fd, end_accept(&call, result), int, accept, (int fd, void *peer, void *length), (fd, peer, length))
TIMED_HOOK(IN_HANDLERS, CALL_CONNECT, fd, end_accept(&call, result), int, accept4, (int fd, void *peer, void *length, int flags), (fd, peer, length, flags))
TIMED_HOOK(IN_HANDLERS, CALL_CONNECT, -1, end_socketpair(&call, result, pair), int, socketpair, (int domain, int type, int protocol, int *pair), (domain, type, protocol, pair))
// clang-format on
