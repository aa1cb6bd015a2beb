#include "session.h"

#include "base.h"
#include "environment.h"
#include "shared_memory.h"
#include "spawn_collector.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PING_WAIT_MS 2000

static char name[SESSION_NAME_MAX];

static socklen_t make_address(struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strlen(name);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int open_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

bool session_inherit(void) {
    const char *inherited = environment_get(ENV_SESSION);
    if (inherited)
        snprintf(name, sizeof name, "%s", inherited);
    return inherited != NULL;
}

void session_give_up(void) {
    environment_publish_session(SESSION_GIVEN_UP);
}

bool session_was_given_up(void) {
    return strcmp(name, SESSION_GIVEN_UP) == 0;
}

/* Descriptors that wait for a stopped collector count against the job's limit when it passes its
 * own, as DataLoader workers do. `gpuwhy run` listens likewise. */
static int backlog(void) {
    struct rlimit limit;
    bool is_low = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 2 < COLLECTOR_BACKLOG;
    return is_low ? (int)limit.rlim_cur / 2 : COLLECTOR_BACKLOG;
}

/* Binding the name elects the starter. Requests queue in the backlog until the collector runs. */
static const char *start_collector(void) {
    struct sockaddr_un address;
    socklen_t length = make_address(&address);
    int listener = open_socket();
    if (listener < 0)
        return "cannot create a Unix socket";
    const char *failure = NULL;
    if (bind(listener, (struct sockaddr *)&address, length) == 0)
        failure = listen(listener, backlog()) == 0 ? spawn_collector(listener)
                                                   : "cannot listen on a Unix socket";
    else if (errno != EADDRINUSE)
        failure = "cannot bind a Unix socket";
    else /* the winner may be between its bind and its listen */
        syscall(SYS_nanosleep, &(struct timespec){0, 10 * MILLISECOND}, NULL);
    close_quietly(listener);
    return failure;
}

const char *session_create(void) {
    if (!shared_memory_is_allowed())
        return "there is no room for shared memory (check ulimit -f and -v)";
    char job_id[JOB_ID_MAX];
    if (!launcher_job_id(job_id, environment_get))
        snprintf(job_id, sizeof job_id, "%016llx",
                 (unsigned long long)hash_mix(clock_ns(CLOCK_REALTIME), (uint64_t)getpid() << 32));
    snprintf(name, sizeof name, SESSION_PREFIX "%u-%s", (unsigned)geteuid(), job_id);
    environment_publish_session(name);
    const char *failure = start_collector();
    if (failure)
        environment_publish_session("");
    return failure;
}

/* Anyone can bind an abstract name, and the rings hold paths. */
static bool peer_is_this_user(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

static bool send_request(int connection, char request, int descriptor) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct iovec data = {&request, 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (descriptor >= 0) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return syscall(SYS_sendmsg, connection, &message, MSG_NOSIGNAL) == 1;
}

static bool await_answer(int connection, int wait_ms) {
    struct pollfd answer = {.fd = connection, .events = POLLIN};
    /* The kernel counts this down, so interruptions do not lengthen the wait. */
    struct timespec left = {wait_ms / 1000, (long)((uint64_t)(wait_ms % 1000) * MILLISECOND)};
    while (syscall(SYS_ppoll, &answer, 1, &left, NULL, 0) < 0 && errno == EINTR)
        continue;
    return answer.revents != 0;
}

/* As session_request, but ETIMEDOUT if the answer does not come. */
static int exchange(enum request request, int descriptor, int wait_ms) {
    struct sockaddr_un address;
    socklen_t length = make_address(&address);
    int connection = open_socket();
    if (connection < 0)
        return errno;
    int error = 0;
    if (syscall(SYS_connect, connection, &address, length) != 0)
        error = errno;
    else if (!peer_is_this_user(connection))
        error = EACCES;
    else if (!send_request(connection, (char)request, descriptor))
        error = EIO;
    else if (wait_ms > 0 && !await_answer(connection, wait_ms))
        error = ETIMEDOUT;
    close_quietly(connection);
    return error;
}

/* An attachment with no memory is answered at once, and changes nothing. */
static bool collector_responds(void) {
    return exchange(REQUEST_ATTACH, -1, PING_WAIT_MS) == 0;
}

bool session_await_room(void) {
    int error = EAGAIN;
    for (uint64_t deadline = now_ns() + PING_WAIT_MS * MILLISECOND;
         error == EAGAIN && now_ns() < deadline;) {
        error = exchange(REQUEST_ATTACH, -1, PING_WAIT_MS);
        if (error == EAGAIN)
            syscall(SYS_nanosleep, &(struct timespec){0, 10 * MILLISECOND}, NULL);
    }
    return error == 0;
}

int session_request(enum request request, int descriptor, int wait_ms) {
    /* In a stopped collector's socket, the job's stderr would keep its pipe from ever ending. */
    if (request == REQUEST_ANNOUNCE && descriptor >= 0 && !collector_responds())
        descriptor = -1;
    int error = exchange(request, descriptor, wait_ms);
    return error == ETIMEDOUT ? 0 : error;
}
