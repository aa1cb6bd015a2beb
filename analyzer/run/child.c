#include "run/child.h"

#include "run/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not posix_spawn, which cannot hand down an ignored SIGCHLD while the parent reaps. */
static int start(struct child *child, char **command) {
    sigset_t all;
    sigset_t original_mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original_mask);
    void (*original_action)(int) = signal(SIGCHLD, SIG_DFL);
    int report[2] = {-1, -1};
    pid_t supervisor = getpid();
    child->pid = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    /* Whoever kills this process means to kill the command, and SIGKILL cannot be passed on. */
    if (child->pid == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != supervisor)
        raise(SIGKILL);
    int error = 0;
    /* With no room for a second process, the command takes this one's place. */
    if (child->pid <= 0) {
        signal(SIGCHLD, original_action);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        execvp(command[0], command);
        error = errno;
        if (child->pid == 0)
            _exit(write(report[1], &error, sizeof error) < 0);
    }
    close(report[1]);
    if (!error && read(report[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(report[0]);
    return error;
}

static void point_at_nothing(int fd) {
    close(fd);
    int nothing = open("/dev/null", O_RDWR);
    if (nothing >= 0 && nothing != fd) {
        dup2(nothing, fd);
        close(nothing);
    }
}

enum owner { COMMANDS = 0, OURS = FD_CLOEXEC };

/* Whoever is at the other end of the command's pipes must see them close when it closes them. */
static void release_descriptors(enum owner owner, int kept) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] == '.' || fd == dirfd(folder) || fd == kept ||
            fcntl(fd, F_GETFD) != (int)owner)
            continue;
        if (fd <= STDERR_FILENO)
            point_at_nothing(fd);
        else
            close(fd);
    }
    closedir(folder);
}

static void fall_silent(int signal) {
    (void)signal;
    int saved_errno = errno;
    if (fcntl(STDERR_FILENO, F_GETFD) == COMMANDS)
        point_at_nothing(STDERR_FILENO);
    errno = saved_errno;
}

/* In a group of its own and with signals blocked, it outlives whatever ends the command. Once the
 * supervisor is gone, the terminal or pipe on stderr has moved on to other things. */
static void become_collector(void) {
    setpgid(0, 0);
    prctl(PR_SET_NAME, "gpuwhy-collect");
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = fall_silent, .sa_flags = SA_RESTART},
              NULL);
    prctl(PR_SET_PDEATHSIG, SIGRTMAX);
    sigset_t abandoned;
    sigemptyset(&abandoned);
    sigaddset(&abandoned, SIGRTMAX);
    sigprocmask(SIG_UNBLOCK, &abandoned, NULL);
}

int child_start(struct child *child, char **command) {
    *child = (struct child){.status = CHILD_STATUS_UNKNOWN};
    int error = start(child, command);
    if (error)
        return error;
    release_descriptors(COMMANDS, STDERR_FILENO);
    child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    int ending[2] = {-1, -1};
    pid_t collector = pipe2(ending, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
    if (collector != 0) {
        release_descriptors(OURS, ending[1]);
        supervisor_run(command, child->pid, collector, ending[1]);
    }
    close(ending[1]);
    child->signals = ending[0];
    become_collector();
    return 0;
}

static bool orphan_has_ended(const struct child *child) {
    if (child->pidfd < 0)
        return kill(child->pid, 0) != 0 && errno == ESRCH;
    return poll(&(struct pollfd){.fd = child->pidfd, .events = POLLIN}, 1, 0) > 0;
}

void child_check(struct child *child) {
    if (child->ended)
        return;
    if (child->signals < 0) {
        child->ended = orphan_has_ended(child);
        return;
    }
    ssize_t received = read(child->signals, &child->status, sizeof child->status);
    child->ended = received > 0;
    if (received == 0) {
        close(child->signals);
        child->signals = -1;
        /* The kernel has done this already, unless the command changed its user. */
        syscall(SYS_pidfd_send_signal, child->pidfd, SIGKILL, NULL, 0);
    }
}

void child_stop_watching(const struct child *child) {
    if (child->signals >= 0)
        close(child->signals);
    if (child->pidfd >= 0)
        close(child->pidfd);
}
