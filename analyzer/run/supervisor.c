#include "run/supervisor.h"

#include "run/signal_probe.h"
#include "util/log.h"
#include "util/process.h"
#include "util/time.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A collector that uses no CPU for this long is stuck, on a dead filesystem or an unread pipe. */
#define STUCK_COLLECTOR_PATIENCE (10 * SECOND)
/* A signal this soon after the job's end was meant for the job, not for the report. */
#define LATE_SIGNAL_GRACE SECOND

struct supervisor {
    pid_t caller; /* the job's parent without gpuwhy; -1 if it cannot be signalled */
    pid_t job;
    pid_t collector; /* -1 once it is gone */
    struct signal_probe signal_probe;
    bool job_ended;
    int job_status;
};

static void complain(const char *message) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 0) == 1 && output.revents == POLLOUT)
        log_message("%s", message);
}

/* Lets a signal have its default effect on this process. As PID 1 it has none. */
static void suffer(int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* Whether the job has made a process group of its own where, without gpuwhy, it would already have
 * led this one. What is meant for this group is then meant for that. */
static bool job_split_the_group(const struct supervisor *supervisor) {
    return getpgrp() == getpid() && getpgid(supervisor->job) == supervisor->job;
}

static void pass_on(struct supervisor *supervisor, const siginfo_t *signal) {
    bool was_broadcast = signal_probe_also_got(&supervisor->signal_probe, signal);
    bool is_sent = signal->si_code <= 0;
    if (is_sent && signal->si_pid == supervisor->job && !was_broadcast &&
        supervisor->signal_probe.pid > 0 && getppid() == supervisor->caller)
        kill(supervisor->caller, signal->si_signo);
    if (is_sent && (signal->si_pid == supervisor->job || signal->si_pid == getpid() ||
                    signal->si_pid == supervisor->signal_probe.pid))
        return;
    /* A second Ctrl-C or SIGTERM would interrupt the job as it saves its state. */
    if (was_broadcast && getpgid(supervisor->job) == getpgrp())
        return;
    if (was_broadcast && job_split_the_group(supervisor))
        kill(-supervisor->job, signal->si_signo);
    else if (signal->si_code == SI_QUEUE)
        sigqueue(supervisor->job, signal->si_signo, signal->si_value);
    else
        kill(supervisor->job, signal->si_signo);
}

static bool hand_over_terminal(const struct supervisor *supervisor) {
    int terminal = job_split_the_group(supervisor) ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    if (terminal < 0)
        return false;
    bool handed = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, supervisor->job) == 0;
    close(terminal);
    return handed;
}

/* The shell watches this process, so it has to stop when the job does, and only then. */
static void follow_stop(struct supervisor *supervisor, int number) {
    if ((number == SIGTTIN || number == SIGTTOU) && hand_over_terminal(supervisor)) {
        kill(-supervisor->job, SIGCONT);
        return;
    }
    if (signal_probe_watch_job(&supervisor->signal_probe, true) || number != SIGSTOP)
        suffer(number);
    signal_probe_watch_job(&supervisor->signal_probe, false);
}

/* Any child, because as PID 1 it inherits orphans. */
static void reap(struct supervisor *supervisor) {
    int status = 0;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (WIFSTOPPED(status)) {
            if (child == supervisor->job)
                follow_stop(supervisor, WSTOPSIG(status));
        } else if (child == supervisor->job) {
            supervisor->job_ended = true;
            supervisor->job_status = status;
        } else if (child == supervisor->collector) {
            supervisor->collector = -1;
            if (status != 0)
                complain("the collector has died; nothing more is recorded");
        } else if (child == supervisor->signal_probe.pid) {
            supervisor->signal_probe.pid = -1;
        }
    }
}

static void await_report(struct supervisor *supervisor) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    int64_t began = now_ns();
    int64_t last_progress = began;
    for (int64_t used = -1; supervisor->collector > 0; reap(supervisor)) {
        int64_t now_used = process_cpu_ns(supervisor->collector);
        if (now_used != used || now_used < 0)
            last_progress = now_ns();
        used = now_used;
        if (now_ns() - last_progress > STUCK_COLLECTOR_PATIENCE) {
            complain("the collector is stuck; read what it wrote with 'gpuwhy report'");
            return;
        }
        int number = sigtimedwait(&awaited, NULL, &(struct timespec){1, 0});
        if (number > 0 && number != SIGCHLD && now_ns() - began > LATE_SIGNAL_GRACE)
            return;
    }
}

static int imitate_end(int status) {
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* A core dump of gpuwhy would replace the job's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    suffer(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

void supervisor_run(char **command, pid_t job, pid_t collector, int ending) {
    struct supervisor supervisor = {
        .caller = getppid() ? getppid() : -1, .job = job, .collector = collector};
    if (collector < 0)
        complain("not recording: cannot start the collector process");
    signal_probe_start(&supervisor.signal_probe, command, job, ending);
    sigset_t all;
    sigfillset(&all);
    while (!supervisor.job_ended) {
        siginfo_t received;
        if (sigwaitinfo(&all, &received) < 0)
            continue;
        if (received.si_signo == SIGCHLD)
            reap(&supervisor);
        else
            pass_on(&supervisor, &received);
    }
    signal_probe_dismiss(&supervisor.signal_probe);
    if (supervisor.collector > 0 && write(ending, &supervisor.job_status, sizeof(int)) > 0)
        kill(supervisor.collector, SIGCONT);
    await_report(&supervisor);
    _exit(imitate_end(supervisor.job_status));
}
