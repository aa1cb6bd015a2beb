/* Storms of new processes, made in every way that there is. */
#include "job.h"

#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#define STORM 40

static atomic_bool over;

static void *write_until_over(void *unused) {
    while (!over) {
        mark();
        usleep(200);
    }
    return unused;
}

/* Another thread is in and out of the hooks meanwhile, so that children start from any state. */
static void storm(pid_t (*make_child)(int status)) {
    pthread_t writer = start_thread(write_until_over, NULL);
    for (int wave = 0; wave < STORM; wave += 4) {
        pid_t children[4];
        for (int i = 0; i < 4; i++)
            children[i] = make_child(wave + i);
        for (int i = 0; i < 4; i++)
            expect_status(children[i], wave + i);
        mark();
    }
    over = true;
    pthread_join(writer, NULL);
}

static pid_t mark_if_child(pid_t child, int status) {
    if (child == 0) {
        mark();
        _exit(status);
    }
    return child;
}

static pid_t by_fork(int status) {
    return mark_if_child(fork(), status);
}

/* No fork handler runs. */
static pid_t by_clone(int status) {
    return mark_if_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), status);
}

static char **exiting_with(int status) {
    static char script[64];
    static char *words[] = {"sh", "-c", script, NULL};
    snprintf(script, sizeof script, "printf x >>mark; exit %d", status);
    return words;
}

/* As Python's subprocess does it: hooks run on the parent's memory. */
static pid_t by_vfork(int status) {
    char **words = exiting_with(status);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        dup2(mark_fd, STDOUT_FILENO); // NOLINT(clang-analyzer-unix.Vfork)
        close(mark_fd);
        execv("/bin/sh", words);
        _exit(127);
    }
    return child;
}

static pid_t by_spawn(int status) {
    pid_t child = -1;
    CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, exiting_with(status), environ) == 0);
    return child;
}

static void forks(void) {
    storm(by_fork);
}

static void clones(void) {
    storm(by_clone);
}

static void vforks(void) {
    storm(by_vfork);
}

static void spawns(void) {
    storm(by_spawn);
}

/* One process, which hands its mask, an ignored signal and a descriptor down a line of programs. */
static int exec_again(char *self, long left) {
    if (left == STORM) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, SIGUSR1);
        sigprocmask(SIG_BLOCK, &one, NULL);
        raise(SIGUSR1);
        signal(SIGTERM, SIG_IGN);
        begin_job();
    }
    open_mark();
    mark();
    if (!left)
        return print_state(), 0;
    char next[32];
    snprintf(next, sizeof next, "%ld", left - 1);
    return execl(self, self, "execs", next, NULL);
}

int main(int argc, char **argv) {
    JOB(forks);
    JOB(clones);
    JOB(vforks);
    JOB(spawns);
    return exec_again(argv[0], argc > 2 ? strtol(argv[2], NULL, 10) : STORM);
}
