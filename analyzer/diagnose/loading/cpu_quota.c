/* A job that often runs out of its CPU quota while cores are free. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

#define THROTTLED_SHARE 0.25

/* Where other programs leave no core spare, a job that is throttled would still win its share. */
static bool is_throttled(const struct device_report *device) {
    const struct cores *cores = &device->loader.cores;
    return cores->throttled_share >= THROTTLED_SHARE &&
           cores->quota <
               MIN(MAX(cores->free, cores_won(cores, MAX(device->workers, 1))), cores->allowed);
}

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    return is_throttled(evidence->device) &&
           (evidence->cause == CAUSE_DATA_LOADING
                ? evidence->device->loader.is_measured
                : (idle->sleeping_ns + idle->lock_ns) * 2 < idle->ns);
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    const struct device_report *device = evidence->device;
    const struct cores *cores = &device->loader.cores;
    if (evidence->cause != CAUSE_DATA_LOADING)
        return 0;
    return device->workers ? step_with(&device->loader, replayed_ns, device->workers,
                                       MIN(cores->free, cores->allowed))
                           : MAX(replayed_ns, report_step_ns(device) * MIN(cores->quota, 1));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct cores *cores = &device->loader.cores;
    SET_FIX(finding,
            tr("raise the CPU quota from %s to %.0f (docker run --cpus, or the pod's CPU limit). "
               "Risk: the cores may cost more, or be taken from other jobs."),
            quantity_label(cores->quota, NOUN_CORE).text,
            MIN(cores->allowed, MAX(device->workers + 1.0, cores->quota + 1)));
    if (evidence->cause != CAUSE_DATA_LOADING) {
        if (evidence->idle->core_ns * 2 > evidence->idle->ns)
            SET_HEADLINE(finding, tr("It waits while the training thread is queued for a core."));
        /* The general diagnosis gives the cores where the thread is queued for one. */
        if (!matters(evidence, evidence->idle->core_ns))
            describe_cores(evidence, finding);
        return;
    }
    finding->detail = "cpu_quota";
    SET_HEADLINE(finding, tr("Loading runs into the job's CPU quota."));
    describe_work(evidence, finding);
    describe_cores(evidence, finding);
    SAY(finding, device->workers
                     ? tr("More workers will not help: they would share the same quota.")
                     : tr("Workers will not help: they would share the same quota."));
}

const struct diagnosis CPU_QUOTA = {
    .id = "cpu_quota",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING) | CAUSE_BIT(CAUSE_HOST_WAIT),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
