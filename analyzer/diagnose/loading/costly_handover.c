/* Workers whose batches take longer to fetch than they would to load. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/loading_time.h"
#include "diagnose/loading/worker_model.h"
#include "diagnose/settings.h"

#define CLEARLY_LESS 0.8

static double work_of(const struct loader *loader) {
    return loader->cpu_ns + loader->blocked_ns;
}

static bool applies(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    const struct loader *loader = &device->loader;
    double waited = (double)evidence->idle->ns / evidence->steps - loader->restart_ns;
    return device->workers && !loader->are_threads && has_data_loader(device) &&
           setting_name(evidence, KNOB_WORKERS) && loader->queued_ns < CROWDED_SHARE * waited &&
           work_of(loader) < CLEARLY_LESS * waited;
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    double step = report_step_ns(evidence->device);
    return MIN(replayed_ns, step - (double)evidence->idle->ns / evidence->steps) +
           work_of(&evidence->device->loader);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_work(evidence, finding);
    SET_FIX(finding,
            tr("load in the training thread: set %s, and drop any setting that needs workers. "
               "Risk: random streams change."),
            advise_number(evidence, finding, KNOB_WORKERS, evidence->device->workers, 0).text);
    name_loader(evidence, finding);
}

const struct diagnosis COSTLY_HANDOVER = {
    .id = "costly_handover",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .loads = LOADS_IN_LOOP,
    .headline = TR_LATER("It waits longer for the workers' batches than they take to load."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
