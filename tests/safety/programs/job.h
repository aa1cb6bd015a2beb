/* What the C jobs share. Each holds several scenarios for argv[1] to pick from, checks itself, and
 * ends by printing the state that gpuwhy must leave alone. */
#ifndef SAFETY_JOB_H
#define SAFETY_JOB_H

#include "../../capture/programs/check.h"

#include <cuda_runtime_api.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static int mark_fd = -1;

/* A write that the test can find in the recording, which must also leave errno alone. */
static inline void mark(void) {
    int before = errno;
    errno = EDOM;
    CHECK(write(mark_fd, "x", 1) == 1 && errno == EDOM);
    errno = before;
}

static inline void open_mark(void) {
    mark_fd = open("mark", O_WRONLY | O_CREAT | O_APPEND, 0666);
    CHECK(mark_fd >= 0);
}

/* A plain preload records a program without Python from its first CUDA call. */
static inline void begin_job(void) {
    CHECK(cudaFree(NULL) == cudaSuccess);
    open_mark();
}

static inline void print_state(void) {
    sigset_t blocked;
    sigset_t pending;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        printf("%c%d%d ",
               action.sa_handler == SIG_DFL   ? 'd'
               : action.sa_handler == SIG_IGN ? 'i'
                                              : 'h',
               sigismember(&blocked, number), sigismember(&pending, number));
    }
    printf("\ndescriptors:");
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf(" %d/%x/%x", fd, fcntl(fd, F_GETFD), fcntl(fd, F_GETFL));
    printf("\nchildren: %s\n", waitpid(-1, NULL, WNOHANG) < 0 ? "none" : "some");
}

#define JOB(name)                                                                                  \
    if (argc >= 2 && strcmp(argv[1], #name) == 0)                                                  \
    return begin_job(), name(), print_state(), 0

static inline pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void expect_status(pid_t child, int expected) {
    int status = -1;
    CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected);
}

#endif
