#include "selftest/judge.h"

#include "describe/notes.h"

#include <inttypes.h>
#include <math.h>

/* Of the true busy time. A kernel takes a few microseconds more than it is told to. */
#define BUSY_TOLERANCE 0.02
/* Of the time from the first kernel to the last. */
#define IDLE_TOLERANCE 0.02
/* Of the time that a workload certainly spent on its cause. */
#define CAUSE_SHARE_MIN 0.8
#define SHARED_GPU_HINT "; is another program using this GPU?"

const char *check_name(enum check_id check) {
    static const char *const NAMES[] = {
        [CHECK_WORKLOADS] = "workloads",
        [CHECK_INJECTION] = "injection",
        [CHECK_CUPTI] = "cupti",
        [CHECK_HOOKS] = "hooks",
        [CHECK_LOST_EVENTS] = "lost_events",
        [CHECK_EXIT_FLUSH] = "exit_flush",
        [CHECK_BUSY_TIME] = "busy_time",
        [CHECK_IDLE_TIME] = "idle_time",
        [CHECK_CAUSES] = "causes",
    };
    return NAMES[check];
}

static struct check decide(bool passed, char *detail) {
    return (struct check){passed ? CHECK_PASSED : CHECK_FAILED, detail};
}

#define DECIDE(passed, ...) decide(passed, format_text(__VA_ARGS__))
#define UNDECIDED ((struct check){NOT_CHECKED, NULL})

static bool is_measured(const struct trial *trial) {
    return trial->is_done && was_measured(&trial->seen);
}

static struct check check_injection(const struct trial *trials) {
    const struct trial *busy = &trials[WORKLOAD_BUSY];
    if (!busy->is_done)
        return UNDECIDED;
    if (busy->seen.tracing != TRACING_NOT_STARTED)
        return DECIDE(true, "the driver started gpuwhy in a program that reaches no hook");
    /* Unless the library works when a hook starts it, the driver may not be to blame. */
    if (trials[WORKLOAD_SLEEPING].seen.tracing == TRACING_NOT_STARTED)
        return UNDECIDED;
    return DECIDE(false,
                  "the driver did not start gpuwhy through " ENV_INJECTION
                  ", so programs that reach no hook, such as JAX and CuPy, would not be recorded");
}

/* Where nothing even tried to start CUPTI, the fault is not its own. */
static struct check check_cupti(const struct trial *trials) {
    bool started = false;
    for (const struct trial *trial = trials; trial < trials + WORKLOAD_COUNT; trial++) {
        if (!trial->is_done || trial->seen.tracing == TRACING_NOT_STARTED)
            continue;
        if (!was_measured(&trial->seen))
            return decide(false, note_text(&(struct note){.kind = NOTE_TRACING,
                                                          .number = trial->seen.tracing,
                                                          .error = trial->seen.tracing_error}));
        if (!trial->seen.device.kernels.count)
            return DECIDE(false, "it started, but gave no usable record of any kernel");
        started = true;
    }
    return started ? DECIDE(true, "it gives the times of kernels") : UNDECIDED;
}

static struct check check_hooks(const struct trial *trials) {
    const struct trial *trial = &trials[WORKLOAD_SLEEPING];
    if (!trial->is_done)
        return UNDECIDED;
    /* The driver's own threads may sleep too. */
    uint64_t sleeps = MIN(trial->seen.hooked_sleeps, trial->truth.pauses);
    return DECIDE(
        trial->seen.hooked_launches == trial->truth.kernels && sleeps == trial->truth.pauses,
        "they saw %" PRIu64 " of %" PRIu64 " launches and %" PRIu64 " of %" PRIu64 " sleeps",
        trial->seen.hooked_launches, trial->truth.kernels, sleeps, trial->truth.pauses);
}

static struct check check_lost_events(const struct trial *trials) {
    uint64_t events = 0;
    uint64_t lost = 0;
    uint64_t launched = 0;
    uint64_t recorded = 0;
    bool all_match = true;
    for (const struct trial *trial = trials; trial < trials + WORKLOAD_COUNT; trial++) {
        if (!is_measured(trial))
            continue;
        events += trial->seen.events;
        lost += trial->seen.lost_events;
        launched += trial->truth.kernels;
        recorded += trial->seen.device.kernels.count;
        all_match &= trial->seen.device.kernels.count == trial->truth.kernels;
    }
    if (!launched)
        return UNDECIDED;
    return DECIDE(!lost && all_match,
                  "%" PRIu64 " lost and %" PRIu64 " kept, with %" PRIu64 " of %" PRIu64 " kernels",
                  lost, events, recorded, launched);
}

static struct check check_exit_flush(const struct trial *trials) {
    static const struct {
        enum workload workload;
        const char *function;
    } ENDINGS[] = {{WORKLOAD_LAUNCHES, "exit"}, {WORKLOAD_ABRUPT_EXIT, "_exit"}};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        const struct trial *trial = &trials[ENDINGS[i].workload];
        uint64_t recorded = trial->seen.device.kernels.count;
        if (!is_measured(trial))
            return UNDECIDED;
        if (!trial->seen.is_complete)
            return DECIDE(false, "the recording is incomplete after %s", ENDINGS[i].function);
        if (recorded != trial->truth.kernels && trial->seen.lost_events)
            return (struct check){NOT_CHECKED, format_text("lost events hide the answer")};
        if (recorded != trial->truth.kernels)
            return DECIDE(false, "%" PRIu64 " of %" PRIu64 " kernels were recorded after %s",
                          recorded, trial->truth.kernels, ENDINGS[i].function);
    }
    return DECIDE(true, "the last kernels were recorded, after both exit and _exit");
}

static double busy_error(const struct trial *trial) {
    return (double)trial->seen.device.busy_ns / (double)MAX(trial->truth.busy_ns, 1) - 1;
}

static double idle_error(const struct trial *trial) {
    struct range range = trial->truth.idle_ns;
    int64_t idle = trial->seen.device.idle_ns;
    int64_t nearest = MIN(MAX(idle, range.least), range.most);
    return (double)(idle - nearest) / (double)MAX(trial->truth.busy_ns + range.most, 1);
}

/* NAN if no workload was measured. */
static double worst_error(const struct trial *trials, double (*error)(const struct trial *)) {
    double worst = NAN;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        if (WORKLOADS[i].is_timed && is_measured(&trials[i]) &&
            (isnan(worst) || fabs(error(&trials[i])) > fabs(worst)))
            worst = error(&trials[i]);
    return worst;
}

static struct check check_busy_time(const struct trial *trials) {
    double error = worst_error(trials, busy_error);
    if (isnan(error))
        return UNDECIDED;
    return DECIDE(fabs(error) <= BUSY_TOLERANCE, "at worst %.2f%% from self-timed kernels%s",
                  100 * fabs(error), error > BUSY_TOLERANCE ? SHARED_GPU_HINT : "");
}

static struct check check_idle_time(const struct trial *trials) {
    double error = worst_error(trials, idle_error);
    if (isnan(error))
        return UNDECIDED;
    if (error == 0)
        return DECIDE(true, "within the bounds that CUDA events give");
    return DECIDE(fabs(error) <= IDLE_TOLERANCE,
                  "at worst %.2f%% of the run outside the bounds that CUDA events give",
                  100 * fabs(error));
}

static struct check check_causes(const struct trial *trials) {
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        enum cause cause = WORKLOADS[i].cause;
        if (cause == CAUSE_UNKNOWN)
            continue;
        if (!is_measured(&trials[i]))
            return UNDECIDED;
        double share = (double)trials[i].seen.device.causes[cause] /
                       (double)MAX(trials[i].truth.paused_ns.least, 1);
        if (share < CAUSE_SHARE_MIN)
            return DECIDE(false, "only %.0f%% of the time spent %s was put down to %s", 100 * share,
                          WORKLOADS[i].name, cause_name(cause));
    }
    return DECIDE(true, "each planted cause was named");
}

/* Of two runs, the faster was the less disturbed. */
static int64_t lesser_cost(int64_t first, int64_t second) {
    return first && second ? MIN(first, second) : MAX(first, second);
}

/* Without CUPTI the cost would flatter. */
static int64_t measured_cost(const struct trial *trial) {
    return is_measured(trial) ? trial->truth.launch_ns : 0;
}

static int64_t bare_cost(const struct trial *trial) {
    return trial->is_done ? trial->truth.launch_ns : 0;
}

void selftest_judge(struct selftest *selftest) {
    const struct trial *trials = selftest->trials;
    struct check *checks = selftest->checks;
    checks[CHECK_WORKLOADS] = selftest->problem ? DECIDE(false, "%s", selftest->problem)
                                                : DECIDE(true, "all %d ran", WORKLOAD_COUNT);
    checks[CHECK_INJECTION] = check_injection(trials);
    checks[CHECK_CUPTI] = check_cupti(trials);
    checks[CHECK_HOOKS] = check_hooks(trials);
    checks[CHECK_LOST_EVENTS] = check_lost_events(trials);
    checks[CHECK_EXIT_FLUSH] = check_exit_flush(trials);
    checks[CHECK_BUSY_TIME] = check_busy_time(trials);
    checks[CHECK_IDLE_TIME] = check_idle_time(trials);
    checks[CHECK_CAUSES] = check_causes(trials);
    selftest->bare_launch_ns = lesser_cost(bare_cost(&trials[WORKLOAD_LAUNCHES_BARE]),
                                           bare_cost(&trials[WORKLOAD_LAUNCHES_BARE_AGAIN]));
    selftest->recorded_launch_ns = lesser_cost(measured_cost(&trials[WORKLOAD_LAUNCHES]),
                                               measured_cost(&trials[WORKLOAD_ABRUPT_EXIT]));
    selftest->passed = true;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        selftest->passed &= checks[i].outcome == CHECK_PASSED;
}

void selftest_free(struct selftest *selftest) {
    free(selftest->problem);
    for (size_t i = 0; i < CHECK_COUNT; i++)
        free(selftest->checks[i].detail);
}
