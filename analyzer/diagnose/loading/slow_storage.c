/* Loaders that spend most of their time on storage. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

static bool applies(const struct evidence *evidence) {
    const struct loader *loader = &evidence->device->loader;
    return loader->is_measured &&
           (loader->storage_ns + loader->reading_cpu_ns) * 2 >= loader->busy_ns - loader->queued_ns;
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    const struct device_report *device = evidence->device;
    struct loader local = device->loader;
    local.blocked_ns -= local.storage_ns;
    local.cpu_ns -= local.reading_cpu_ns;
    local.cores.step_cpu_ns -= local.reading_cpu_ns;
    return device->workers
               ? step_with(&local, replayed_ns, device->workers, local.cores.usable)
               : MAX(replayed_ns, report_step_ns(device) - local.storage_ns - local.reading_cpu_ns);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_work(evidence, finding);
    SAY(finding, tr("More workers help only if that storage serves parallel reads faster."));
}

const struct diagnosis SLOW_STORAGE = {
    .id = "slow_storage",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .detail = "slow_storage",
    .headline = TR_LATER("It waits for data from slow storage."),
    .fix = TR_LATER("copy the data to a local disk or into memory before training, packed into a "
                    "few large files. Risk: the copy takes space, and a cache can exhaust memory."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
