/* A wait for another program that the loop starts. */
#include "diagnose/diagnosis.h"

#include <stdio.h>

#define IN_SUBPROCESS SIGNS({"/subprocess.py", NULL}, {"GPUtil/", NULL})

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    return time_under(&idle->stacks, IN_SUBPROCESS) * 2 > idle->ns ||
           is_mostly(idle, CODE_RUNS_PROGRAM);
}

static bool asks_about_gpu(const struct cause_evidence *idle) {
    return !strcmp(idle->program, "nvidia-smi") ||
           time_under(&idle->stacks, SIGNS({"GPUtil/", NULL})) * 2 > idle->ns;
}

/* Starting the program is CPU work, and its answer may come as a wait or a read. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    VEC_EACH (share, &scenario->host_time->shares)
        if (share->cause != CAUSE_SYNC && share->cause != CAUSE_TRANSFER &&
            (stack_shows(evidence->device->catalog, share->stack, IN_SUBPROCESS) ||
             (facts_of(&evidence->idle->stacks, share->stack) & CODE_RUNS_PROGRAM)))
            scenario_remove_share(scenario, share, 1, DROP_NOTHING);
}

static bool feeds_step(const struct cause_evidence *idle) {
    return !asks_about_gpu(idle) && is_mostly(idle, CODE_FEEDS_GPU | CODE_GIVES_ACTION);
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    return feeds_step(evidence->idle) ? 0 : replayed_ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    const char *program = asks_about_gpu(idle) ? "nvidia-smi" : idle->program;
    if (program[0]) {
        SET_HEADLINE(finding, tr("It waits for a child process, %s."), program);
        snprintf(finding->via.package, sizeof finding->via.package, "subprocess");
        snprintf(finding->via.function, sizeof finding->via.function, "%s", program);
    }
    if (asks_about_gpu(idle))
        SET_FIX(finding, "%s",
                tr("start no nvidia-smi in the loop: ask NVML in this process (pynvml, or "
                   "torch.cuda.mem_get_info() for memory), or run it once every N steps. Risk: "
                   "fewer readings."));
    else if (feeds_step(idle))
        SET_FIX(finding, "%s",
                tr("the step needs this program's output, so start it a step ahead, or do its work "
                   "with a library in this process. Risk: its input must be known earlier."));
}

const struct diagnosis CHILD_PROCESS = {
    .id = "child_process",
    .causes = CAUSE_BIT(CAUSE_HOST_WAIT) | CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_LOGGING),
    .label = TR_LATER("a child process"),
    .headline = TR_LATER("It waits for a child process."),
    .fix =
        TR_LATER("start the child process without waiting for it (subprocess.Popen), and collect "
                 "its result later. Risk: the result lags, and several may run at once."),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .step_after = step_after,
    .describe = describe,
};
