#include "selftest/workloads.h"

#include "util/log.h"
#include "util/time.h"
#include "util/vec.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define KERNEL_NS (5 * MILLISECOND)
#define PAUSE_NS (5 * MILLISECOND)
#define STEPS 50U
#define BURSTS 100U
#define SAMPLE_BYTES (256U << 10)

const struct workload_plan WORKLOADS[] = {
    [WORKLOAD_LAUNCHES_BARE] = {"launches-bare", false, false, CAUSE_UNKNOWN},
    [WORKLOAD_LAUNCHES] = {"launches", true, false, CAUSE_UNKNOWN},
    [WORKLOAD_SLEEPING] = {"sleeping", true, true, CAUSE_HOST_WAIT},
    [WORKLOAD_BUSY] = {"busy", true, true, CAUSE_UNKNOWN},
    [WORKLOAD_LOGGING] = {"logging", true, true, CAUSE_LOGGING},
    [WORKLOAD_LOADING] = {"loading", true, true, CAUSE_DATA_LOADING},
    [WORKLOAD_LAUNCHES_BARE_AGAIN] = {"launches-bare-again", false, false, CAUSE_UNKNOWN},
    [WORKLOAD_ABRUPT_EXIT] = {"abrupt-exit", true, false, CAUSE_UNKNOWN},
};

enum { BEFORE_FIRST, AFTER_FIRST, BEFORE_LAST, AFTER_LAST };

static struct truth truth;
static char sample[SAMPLE_BYTES];

static void check_io(bool succeeded) {
    if (!succeeded && !truth.problem[0])
        snprintf(truth.problem, sizeof truth.problem, "cannot use the temporary folder: %s",
                 strerror(errno));
}

/* A short write would not say why it was short, so the rest is tried too. */
static bool write_all(int file, const void *bytes, size_t count) {
    for (ssize_t written = 0; count; count -= (size_t)written) {
        if ((written = write(file, bytes, count)) <= 0)
            return false;
        bytes = (const char *)bytes + written;
    }
    return true;
}

static int create_file(const char *name) {
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    check_io(file >= 0);
    return file;
}

static void log_metric(int file) {
    static const char LINE[] = "loss 0.25\n";
    check_io(write_all(file, LINE, strlen(LINE)));
}

static void load_sample(int file) {
    check_io(pread(file, sample, sizeof sample, 0) == sizeof sample);
}

/* These two return how long they certainly spent on it. */
static int64_t keep_doing(void (*action)(int file), int file) {
    int64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t spent = 0;
    for (; spent < PAUSE_NS; spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began)
        action(file);
    return spent;
}

static int64_t sleep_once(void) {
    return nanosleep(&(struct timespec){0, PAUSE_NS}, NULL) == 0 ? PAUSE_NS : 0;
}

static void pause_gpu(enum cause cause, int file) {
    test_kernel_wait();
    int64_t began = now_ns();
    int64_t spent = cause == CAUSE_HOST_WAIT
                        ? sleep_once()
                        : keep_doing(cause == CAUSE_LOGGING ? log_metric : load_sample, file);
    int64_t passed = now_ns() - began;
    truth.paused_ns.least += MIN(spent, passed);
    truth.paused_ns.most += passed;
    truth.pauses++;
}

/* A mark can be early or late by any wait for a core, but not on the wrong side of its kernel. */
static void find_idle_time(void) {
    int64_t inner = test_kernel_between_marks(AFTER_FIRST, BEFORE_LAST) + 2 * KERNEL_NS;
    int64_t outer = test_kernel_between_marks(BEFORE_FIRST, AFTER_LAST);
    truth.idle_ns = (struct range){MAX(inner - truth.busy_ns, 0), MAX(outer - truth.busy_ns, 0)};
}

static void run_steps(enum cause cause) {
    int file = create_file(cause == CAUSE_LOGGING ? "metrics.log" : "samples.dat");
    if (cause == CAUSE_DATA_LOADING)
        check_io(write_all(file, sample, sizeof sample));
    for (; truth.kernels < STEPS && !truth.problem[0]; truth.kernels++) {
        bool is_first = truth.kernels == 0;
        bool is_outermost = is_first || truth.kernels == STEPS - 1;
        if (cause != CAUSE_UNKNOWN && !is_first)
            pause_gpu(cause, file);
        if (is_outermost)
            test_kernel_mark(is_first ? BEFORE_FIRST : BEFORE_LAST);
        test_kernel_launch(KERNEL_NS);
        if (is_outermost)
            test_kernel_mark(is_first ? AFTER_FIRST : AFTER_LAST);
        truth.busy_ns += KERNEL_NS;
    }
    test_kernel_wait();
    find_idle_time();
    close(file);
}

static void run_bursts(void) {
    truth.launch_ns = test_kernel_time_launches(BURSTS);
    truth.kernels = (uint64_t)BURSTS * TEST_BURST_LAUNCHES;
}

static _Noreturn void give_up(const char *folder) {
    log_message("cannot write in %s: %s", folder, strerror(errno));
    exit(1);
}

void workload_run(enum workload workload, const char *folder) {
    /* With no hook to notice CUDA, only injection can get the busy one recorded. */
    test_kernel_start(workload == WORKLOAD_BUSY ? PAST_HOOKS : THROUGH_HOOKS, "spin_kernel",
                      &truth.gpu);
    /* Where injection fails, this starts CUPTI, so that no kernel is missed for that reason too. */
    test_kernel_wait();
    /* Only now, since the paths to the driver and to CUPTI may be relative. */
    if (chdir(folder) != 0)
        give_up(folder);
    if (!test_kernel_problem() && WORKLOADS[workload].is_timed)
        run_steps(WORKLOADS[workload].cause);
    else if (!test_kernel_problem())
        run_bursts();
    if (test_kernel_problem() && !truth.problem[0])
        snprintf(truth.problem, sizeof truth.problem, "%s", test_kernel_problem());
    if (!write_all(create_file(TRUTH_FILE), &truth, sizeof truth))
        give_up(folder);
    /* The last kernels ended a moment ago, too late for any periodic flush. */
    if (workload == WORKLOAD_ABRUPT_EXIT)
        _exit(0);
    exit(0);
}
