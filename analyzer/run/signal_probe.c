#include "run/signal_probe.h"

#include "util/process.h"
#include "util/time.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "witness"
/* A scheduler signals a job's processes one after another. */
#define BROADCAST_SPREAD_MS 30
#define SIGHTING_LIFE (5 * SECOND)
#define ANSWER_PATIENCE_MS 3000
#define WATCH_PERIOD_MS 100

struct question {
    int signal; /* 0 to start or stop watching */
    pid_t sender;
    bool watch;
};

struct sighting {
    pid_t sender;
    int count;
    int64_t time;
};

static struct sighting sightings[NSIG];

static void note_signals(int signals) {
    struct signalfd_siginfo received;
    while (read(signals, &received, sizeof received) == sizeof received) {
        struct sighting *sighting = &sightings[received.ssi_signo % NSIG];
        pid_t sender = received.ssi_code <= 0 ? (pid_t)received.ssi_pid : 0;
        if (sighting->sender != sender || now_ns() - sighting->time > SIGHTING_LIFE)
            sighting->count = 0;
        *sighting = (struct sighting){sender, sighting->count + 1, now_ns()};
    }
}

static bool take_sighting(int signals, const struct question *question) {
    note_signals(signals);
    struct sighting *sighting = &sightings[question->signal];
    if (!sighting->count || sighting->sender != question->sender ||
        now_ns() - sighting->time > SIGHTING_LIFE)
        return false;
    sighting->count--;
    return true;
}

static bool has_seen(int signals, const struct question *question) {
    if (take_sighting(signals, question))
        return true;
    poll(NULL, 0, BROADCAST_SPREAD_MS);
    return take_sighting(signals, question);
}

static void serve(int connection, pid_t supervisor, pid_t job) {
    sigset_t all;
    sigfillset(&all);
    int signals = signalfd(-1, &all, SFD_NONBLOCK);
    for (struct question question = {0}; signals >= 0;) {
        struct pollfd sources[] = {{connection, POLLIN, 0}, {signals, POLLIN, 0}};
        poll(sources, 2, question.watch ? WATCH_PERIOD_MS : -1);
        note_signals(signals);
        if (!sources[0].revents) {
            if (question.watch && !process_is_stopped(job))
                kill(supervisor, SIGCONT);
            continue;
        }
        if (read(connection, &question, sizeof question) != sizeof question)
            return;
        bool answer = !question.signal || has_seen(signals, &question);
        send(connection, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}

/* A signal sent by name must find the signal probe when it finds the job, and not when it finds
 * only gpuwhy. So its command line keeps the job's words and loses gpuwhy's. */
static void change_name(char **command) {
    prctl(PR_SET_NAME, NAME);
    char *first = program_invocation_name;
    if (command[0] > first + sizeof NAME) {
        memset(first, 0, (size_t)(command[0] - first));
        memcpy(first, NAME, sizeof NAME);
    }
}

void signal_probe_start(struct signal_probe *signal_probe, char **command, pid_t job,
                        int unwanted) {
    int ends[2] = {-1, -1};
    pid_t supervisor = getpid();
    bool connected = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    *signal_probe = (struct signal_probe){connected ? fork() : -1, ends[0]};
    if (signal_probe->pid == 0) {
        close(ends[0]);
        close(unwanted);
        change_name(command);
        serve(ends[1], supervisor, job);
        _exit(0);
    }
    close(ends[1]);
}

/* One that misses a question is dismissed, or its late answer would pass for the next one's. */
static bool ask(struct signal_probe *signal_probe, int signal, pid_t sender, bool watch) {
    struct question question;
    memset(&question, 0, sizeof question);
    question.signal = signal;
    question.sender = sender;
    question.watch = watch;
    bool answer = false;
    struct pollfd reply = {.fd = signal_probe->connection, .events = POLLIN};
    if (signal_probe->pid < 0 || send(reply.fd, &question, sizeof question, MSG_NOSIGNAL) < 0 ||
        poll(&reply, 1, ANSWER_PATIENCE_MS) != 1 || read(reply.fd, &answer, sizeof answer) <= 0)
        signal_probe_dismiss(signal_probe);
    return answer;
}

bool signal_probe_also_got(struct signal_probe *signal_probe, const siginfo_t *signal) {
    return ask(signal_probe, signal->si_signo, signal->si_code <= 0 ? signal->si_pid : 0, false);
}

bool signal_probe_watch_job(struct signal_probe *signal_probe, bool watch) {
    return ask(signal_probe, 0, 0, watch);
}

void signal_probe_dismiss(struct signal_probe *signal_probe) {
    if (signal_probe->pid > 0 && kill(signal_probe->pid, SIGKILL) == 0)
        waitpid(signal_probe->pid, NULL, 0);
    signal_probe->pid = -1;
}
