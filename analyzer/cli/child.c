#include "cli/child.h"

#include "util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static sigset_t original_mask;

/* Not posix_spawn, which cannot hand down an ignored SIGCHLD while the parent reaps. */
static int start(struct child *child, char **command, void (*original_action)(int)) {
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    int error = 0;
    child->pid = fork();
    if (child->pid == 0) {
        signal(SIGCHLD, original_action);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        execvp(command[0], command);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0);
    }
    if (child->pid < 0)
        error = errno;
    close(report[1]);
    if (!error && read(report[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(report[0]);
    return error;
}

int child_start(struct child *child, char **command) {
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(FORWARDED); i++)
        sigaddset(&handled, FORWARDED[i]);
    sigprocmask(SIG_BLOCK, &handled, &original_mask);
    *child = (struct child){.signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK)};
    int error = child->signals < 0 ? errno : start(child, command, signal(SIGCHLD, SIG_DFL));
    /* A closed pipe or a file size limit must not take the job's parent away. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return error;
}

void child_check(struct child *child) {
    struct signalfd_siginfo received;
    while (read(child->signals, &received, sizeof received) == sizeof received) {
        /* The terminal signals the whole foreground group, so the command has had its own. The
         * exception is a hang-up, which goes to the session's leader alone. */
        bool has_its_own = received.ssi_code == SI_KERNEL &&
                           !(received.ssi_signo == SIGHUP && getsid(0) == getpid());
        if (received.ssi_signo != SIGCHLD && !has_its_own && !child->ended &&
            (pid_t)received.ssi_pid != child->pid)
            kill(child->pid, (int)received.ssi_signo);
    }
    /* Any child, because as PID 1 it inherits orphans. */
    int status = 0;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == child->pid) {
            child->ended = true;
            child->status = status;
        }
    }
}

void child_release_signals(const struct child *child) {
    close(child->signals);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

int child_imitate_end(const struct child *child) {
    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    int fatal = WTERMSIG(child->status);
    /* A core dump of gpuwhy would replace the job's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(fatal, SIG_DFL);
    raise(fatal);
    return 128 + fatal;
}
