/* A hook or other function that measures tensors, for nothing but a log. */
#include "diagnose/idle/removals.h"

static const struct code_part *watcher_of(const struct evidence *evidence) {
    return &evidence->device->evidence[CAUSE_SYNC].watcher;
}

/* Outside training, the result that is reported may be the job's whole purpose. */
static bool applies(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    const struct cause_evidence *syncs = &device->evidence[CAUSE_SYNC];
    return device->has_steps && device->basis == BASIS_OPTIMIZER &&
           device->phase != PHASE_EVALUATION && syncs->ns * 3 >= evidence->idle->ns &&
           time_in_code(&evidence->idle->stacks, watcher_of(evidence)) * 2 > evidence->idle->ns;
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    remove_code(evidence, scenario, (struct code_choice){.part = watcher_of(evidence)});
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const char *function = evidence->device->evidence[CAUSE_SYNC].sites[0].site.function;
    SET_HEADLINE(finding, tr("It waits while %s() measures tensors for a log."), function);
    SET_FIX(finding,
            tr("run %s() only once every N steps: its results are only logged, and its own kernels "
               "go too. Risk: coarser curves."),
            function);
}

const struct diagnosis WATCHING_CODE = {
    .id = "watching_code",
    .causes = CAUSE_BIT(CAUSE_SYNC) | CAUSE_BIT(CAUSE_TRANSFER) | CAUSE_BIT(CAUSE_LOGGING) |
              CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    /* It is these read-backs that keep the host from launching ahead. */
    .also_removes = CAUSE_BIT(CAUSE_LAUNCH),
    .describe = describe,
};
