/* Workers that queue for the few cores that their affinity allows. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

static bool applies(const struct evidence *evidence) {
    const struct loader *loader = &evidence->device->loader;
    return evidence->device->workers && loader->allowed_cores &&
           loader->allowed_cores < loader->cores.permitted - 0.5 &&
           loader->cores.runnable > loader->allowed_cores &&
           loader->queued_ns >= CROWDED_SHARE * loader->busy_ns;
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    const struct device_report *device = evidence->device;
    struct cores all = device->loader.cores;
    all.allowed = all.permitted;
    all.usable = MIN(all.free, own_cores(&all));
    return step_with(&device->loader, replayed_ns, device->workers,
                     cores_won(&all, device->workers));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct loader *loader = &evidence->device->loader;
    const struct cores *cores = &loader->cores;
    describe_work(evidence, finding);
    describe_cores(evidence, finding);
    if (loader->allowed_cores == 1 && cores->permitted <= 64)
        SAY(finding, tr("The workers may use core %u only, of the %.0f that the job could have."),
            loader->first_core, cores->permitted);
    else
        SAY(finding, tr("The workers may use %s, of the %.0f that the job could have."),
            quantity_label(loader->allowed_cores, NOUN_CORE).text, cores->permitted);
    describe_shared_cores(evidence, finding);
    SET_FIX(finding,
            tr("let the workers use all %.0f cores: %s. Risk: on a shared machine, the other cores "
               "may be meant for other jobs."),
            cores->permitted,
            cores->allowed > loader->allowed_cores
                ? tr("where each starts (worker_init_fn), call os.sched_setaffinity(0, "
                     "range(os.cpu_count()))")
                : tr("drop the taskset, numactl or OMP_PROC_BIND that binds the job, or call "
                     "os.sched_setaffinity(0, range(os.cpu_count())) where each starts"));
}

const struct diagnosis CPU_AFFINITY = {
    .id = "cpu_affinity",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .detail = "cpu_affinity",
    .headline = TR_LATER("The loader's workers are confined to too few cores."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
