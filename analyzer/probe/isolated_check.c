#include "probe/isolated_check.h"

#include "util/time.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define FACTS_FD 3
#define OUTPUT_BYTES_MAX (256U << 10)
/* Waking this often also shows `gpuwhy run` that the collector is not stuck. */
#define POLL_MS 100
/* A child that is inside a sick driver may not die even of SIGKILL. */
#define DEATH_PATIENCE (200 * MILLISECOND)

void isolate_save(struct fact_list *facts) {
    for (size_t done = 0; done < facts->text.count;) {
        ssize_t written = write(FACTS_FD, facts->text.items + done, facts->text.count - done);
        if (written <= 0)
            _exit(EXIT_FAILURE);
        done += (size_t)written;
    }
    fact_list_free(facts);
}

/* It holds none of the job's connections or pipes, and a library's chatter goes nowhere. */
static void become_child(int output) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "gpuwhy-check");
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(fcntl(output, F_DUPFD, FACTS_FD + 1), FACTS_FD);
    closefrom(FACTS_FD + 1);
    for (int fd = 0; fd < FACTS_FD; fd++) {
        close(fd);
        (void)!open("/dev/null", O_RDWR);
    }
}

/* Returns whether it came to the end. */
static bool read_output(int fd, int64_t deadline, struct fact_list *output) {
    while (now_ns() < deadline) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, POLL_MS) <= 0)
            continue;
        char piece[4096];
        ssize_t length = read(fd, piece, sizeof piece);
        if (length == 0)
            return true;
        if (length > 0 && output->text.count < OUTPUT_BYTES_MAX)
            fact_list_append(output, piece, strnlen(piece, (size_t)length));
    }
    return false;
}

static bool await_end(pid_t child, int64_t deadline, int *status) {
    while (waitpid(child, status, WNOHANG) == 0) {
        if (now_ns() >= deadline)
            return false;
        nanosleep(&(struct timespec){0, MILLISECOND}, NULL);
    }
    return true;
}

enum isolation isolate(isolated_check check, const void *input, int64_t deadline,
                       struct fact_list *facts) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return ISOLATION_FAILED;
    /* With SIGCHLD ignored, as it may have been inherited, a child leaves no status. */
    struct sigaction inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    pid_t child = fork();
    if (child == 0) {
        become_child(ends[1]);
        struct fact_list found = {0};
        check(input, &found);
        isolate_save(&found);
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    bool has_ended =
        child > 0 && read_output(ends[0], deadline, facts) && await_end(child, deadline, &status);
    close(ends[0]);
    if (child > 0 && !has_ended) {
        kill(-child, SIGKILL);
        kill(child, SIGKILL);
        await_end(child, now_ns() + DEATH_PATIENCE, &status);
    }
    sigaction(SIGCHLD, &inherited, NULL);
    if (facts->text.count && *VEC_LAST(&facts->text) != '\n')
        fact_list_append(facts, "\n", 1);
    if (child < 0 || !has_ended)
        return child < 0 ? ISOLATION_FAILED : ISOLATION_TIMED_OUT;
    return WIFSIGNALED(status) ? ISOLATION_CRASHED : status ? ISOLATION_FAILED : ISOLATION_FINISHED;
}

void isolate_become(const char *const *command) {
    dup2(FACTS_FD, STDOUT_FILENO);
    close(FACTS_FD);
    execv(command[0], (char *const *)command);
    _exit(EXIT_FAILURE);
}

static void run_command(const void *command, struct fact_list *facts) {
    (void)facts;
    isolate_become(command);
}

enum isolation isolate_command(const char *const *command, int64_t deadline,
                               struct fact_list *output) {
    return isolate(run_command, command, deadline, output);
}
