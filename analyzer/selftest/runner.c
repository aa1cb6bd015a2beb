#include "selftest/runner.h"

#include "format.h"
#include "util/memory.h"
#include "util/paths.h"
#include "util/small_file.h"
#include "util/text.h"
#include "util/time.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY "libgpuwhy.so"
#define OUTPUT_FILE "output"
#define RECORDING_FOLDER "recording"
#define MESSAGE_START "gpuwhy: "
/* A process that is stuck in the driver may never end, even when killed. */
#define KILL_PATIENCE SECOND

static const int ENDING_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static void hold_signals(struct runner *runner) {
    sigprocmask(SIG_BLOCK, NULL, &runner->original_mask);
    sigemptyset(&runner->awaited);
    for (size_t i = 0; i < COUNT_OF(ENDING_SIGNALS); i++) {
        struct sigaction action;
        sigaction(ENDING_SIGNALS[i], NULL, &action);
        if (action.sa_handler != SIG_IGN && !sigismember(&runner->original_mask, ENDING_SIGNALS[i]))
            sigaddset(&runner->awaited, ENDING_SIGNALS[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&runner->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &runner->awaited, NULL);
}

char *runner_open(struct runner *runner, int64_t deadline) {
    *runner = (struct runner){.program = realpath("/proc/self/exe", NULL), .deadline = deadline};
    char *problem = runner->program ? NULL : format_text("/proc/self/exe: %s", strerror(errno));
    hold_signals(runner);
    const char *parent = temporary_folder();
    AUTO_FREE char *name = join_path(parent, "gpuwhy-selftest-XXXXXX");
    if (!problem && !(mkdtemp(name) && (runner->folder = realpath(name, NULL))))
        problem = format_text("cannot make a folder in %s: %s; set TMPDIR to another", parent,
                              strerror(errno));
    return problem;
}

static void remove_our_preload(void) {
    const char *list = getenv("LD_PRELOAD");
    if (!list)
        return;
    AUTO_FREE char *entries = copy_bytes(list, strlen(list));
    AUTO_FREE char *kept = allocate(strlen(list) + 2);
    char *end = kept;
    for (char *rest = entries, *entry; (entry = strsep(&rest, ": "));)
        if (*entry && strcmp(base_name(entry), LIBRARY) != 0)
            end = stpcpy(stpcpy(end, end == kept ? "" : ":"), entry);
    setenv("LD_PRELOAD", kept, 1);
}

/* A job template may have turned gpuwhy on already, and with other than its default settings. */
static void clean_environment(void) {
    remove_our_preload();
    const char *injection = getenv(ENV_INJECTION);
    if (injection && strcmp(base_name(injection), LIBRARY) == 0)
        unsetenv(ENV_INJECTION);
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (!starts_with(*entry, "GPUWHY_") || starts_with(*entry, "GPUWHY_CUPTI="))
            *kept++ = *entry;
    *kept = NULL;
}

static _Noreturn void become_workload(const struct runner *runner, enum workload workload,
                                      char *folder) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigprocmask(SIG_SETMASK, &runner->original_mask, NULL);
    clean_environment();
    int output = open(join_path(folder, OUTPUT_FILE), O_WRONLY | O_CREAT, 0600);
    if (output < 0 || dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        _exit(1);
    char *name = (char *)WORKLOADS[workload].name;
    char *bare[] = {runner->program, WORKLOAD_COMMAND, name, folder, NULL};
    char *recording = runner_recording(runner, workload);
    char *recorded[] = {bare[0], "run",   "-o", recording, "--",
                        bare[0], bare[1], name, folder,    NULL};
    execv(runner->program, WORKLOADS[workload].is_recorded ? recorded : bare);
    perror(MESSAGE_START "cannot start itself");
    _exit(1);
}

/* Returns SIGCHLD once the child has ended, another signal that came first, or 0 at the deadline.
 * The child is not reaped, so its id cannot pass to anyone else. */
static int await(const sigset_t *signals, pid_t child, int64_t deadline) {
    for (int64_t left; (left = deadline - now_ns()) > 0;) {
        siginfo_t about = {0};
        if (waitid(P_PID, (id_t)child, &about, WEXITED | WNOHANG | WNOWAIT) == 0 && about.si_pid)
            return SIGCHLD;
        int received =
            sigtimedwait(signals, NULL, &(struct timespec){left / SECOND, left % SECOND});
        if (received > 0 && received != SIGCHLD)
            return received;
    }
    return 0;
}

/* Adds the last thing that gpuwhy said in the child, if it said anything. */
static char *with_last_message(const char *folder, const char *problem) {
    char output[4096] = "";
    read_small_file(output, sizeof output, "%s/" OUTPUT_FILE, folder);
    const char *message = "";
    for (const char *at = output; (at = strstr(at, MESSAGE_START));)
        message = at += strlen(MESSAGE_START);
    return format_text("%s%s%.*s", problem, *message ? ": " : "", (int)strcspn(message, "\n"),
                       message);
}

static char *describe_exit(const char *folder, int status) {
    if (WIFSIGNALED(status))
        return format_text("it was killed by signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    char problem[32];
    snprintf(problem, sizeof problem, "it ended with status %d", WEXITSTATUS(status));
    return with_last_message(folder, problem);
}

static char *supervise(struct runner *runner, pid_t child, const char *folder) {
    setpgid(child, child);
    int reason = await(&runner->awaited, child, runner->deadline);
    kill(-child, SIGKILL);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    await(&endings, child, now_ns() + KILL_PATIENCE);
    int status = 0;
    waitpid(child, &status, WNOHANG);
    if (reason == SIGCHLD)
        return status ? describe_exit(folder, status) : NULL;
    if (!reason)
        return format_text("the time limit passed before it ended; --time-limit allows more");
    /* Held until the folder is gone. */
    raise(reason);
    return format_text("it was interrupted");
}

static char *read_truth(const char *folder, struct truth *truth) {
    AUTO_FREE char *path = join_path(folder, TRUTH_FILE);
    FILE *file = fopen(path, "rbe");
    bool is_whole = file && fread(truth, sizeof *truth, 1, file) == 1;
    if (file)
        fclose(file);
    if (!is_whole)
        return format_text("it left no result");
    return truth->problem[0] ? format_text("%s", truth->problem) : NULL;
}

char *runner_run(struct runner *runner, enum workload workload, struct truth *truth) {
    AUTO_FREE char *folder = join_path(runner->folder, WORKLOADS[workload].name);
    pid_t child = mkdir(folder, 0700) == 0 ? fork() : -1;
    if (child == 0)
        become_workload(runner, workload, folder);
    char *problem = child < 0 ? format_text("it could not be started: %s", strerror(errno))
                              : supervise(runner, child, folder);
    if (!problem)
        problem = read_truth(folder, truth);
    /* Where `gpuwhy run` cannot record, it says why and runs the job all the same. */
    AUTO_FREE char *recording = runner_recording(runner, workload);
    if (!problem && WORKLOADS[workload].is_recorded && access(recording, F_OK) != 0)
        problem = with_last_message(folder, "it left no recording");
    return problem;
}

char *runner_recording(const struct runner *runner, enum workload workload) {
    return format_text("%s/%s/" RECORDING_FOLDER, runner->folder, WORKLOADS[workload].name);
}

void runner_close(struct runner *runner) {
    if (runner->folder)
        remove_folder(runner->folder);
    free(runner->folder);
    free(runner->program);
    sigprocmask(SIG_SETMASK, &runner->original_mask, NULL);
}
