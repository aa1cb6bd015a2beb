#include "probe/collector_socket.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(const char *name, struct sockaddr_un *address, socklen_t *length) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t name_length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, name_length);
    *length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name_length);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool peer_is_this_user(int connection, pid_t *pid) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *pid = peer.pid;
    return peer.uid == geteuid();
}

/* Descriptors that wait for a stopped collector count against the job's limit when it passes its
 * own. The library listens likewise. */
static int backlog(void) {
    struct rlimit limit;
    bool is_low = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 2 < COLLECTOR_BACKLOG;
    return is_low ? (int)limit.rlim_cur / 2 : COLLECTOR_BACKLOG;
}

int socket_listen(const char *name) {
    struct sockaddr_un address;
    socklen_t length;
    int listener = open_socket(name, &address, &length);
    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, length) != 0 ||
                          listen(listener, backlog()) != 0)) {
        int error = errno;
        close(listener);
        errno = error;
        return -1;
    }
    return listener;
}

int socket_accept(int listener, pid_t *peer) {
    for (;;) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (connection < 0 || peer_is_this_user(connection, peer))
            return connection;
        close(connection);
    }
}

enum receipt socket_receive(int connection, char *request, int *descriptor) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control;
    struct iovec data = {request, 1};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    *descriptor = -1;
    ssize_t received = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
    if (received <= 0)
        return received < 0 && errno == EAGAIN ? RECEIPT_NOT_YET : RECEIPT_CLOSED;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int)))
        memcpy(descriptor, CMSG_DATA(rights), sizeof *descriptor);
    return message.msg_flags & MSG_CTRUNC ? RECEIPT_WITHOUT_DESCRIPTOR : RECEIPT_REQUEST;
}

bool socket_ask(const char *name, enum request request, int wait_ms) {
    /* The name may come from a file, and must not lead to some other program's socket. */
    if (strncmp(name, SESSION_PREFIX, strlen(SESSION_PREFIX)) != 0)
        return false;
    struct sockaddr_un address;
    socklen_t length;
    int connection = open_socket(name, &address, &length);
    if (connection < 0)
        return false;
    pid_t peer;
    char byte = (char)request;
    bool asked = connect(connection, (struct sockaddr *)&address, length) == 0 &&
                 peer_is_this_user(connection, &peer) &&
                 send(connection, &byte, 1, MSG_NOSIGNAL) == 1;
    if (asked)
        poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, wait_ms);
    close(connection);
    return asked;
}
