/* Any wait for data. */
#include "diagnose/idle/host_time_words.h"
#include "diagnose/list.h"
#include "diagnose/loading/loading_time.h"
#include "diagnose/loading/worker_model.h"
#include "diagnose/settings.h"
#include "frameworks/packages.h"

#define NOTABLE_BYTES 1e5

/* Taking a batch from a worker costs the training thread something, however early it is ready. */
static bool receives_batch(const struct account *account, const struct cause_evidence *idle) {
    return idle->loading != LOADING_IN_TRAINING_THREAD &&
           account->activity == ACTIVITY_BETWEEN_CALLS && !account->group;
}

static bool is_removed(const struct cause_evidence *idle, const struct share *share,
                       const struct account *account) {
    return share->cause == CAUSE_DATA_LOADING &&
           (share->loading == LOADING_WORKER_RESTART || !receives_batch(account, idle));
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, is_removed, DROP_NOTHING);
}

static void describe_late_worker(const struct evidence *evidence, struct finding *finding) {
    const struct worker_activity *worker_activity = &evidence->device->worker_activity;
    double total = (double)worker_activity->ns;
    if (worker_activity->ns * 2 < evidence->idle->ns)
        return;
    /* A hand-written loader's lines are the finding's own. */
    const struct site_time *hottest = &worker_activity->hottest[0];
    if (hottest->frame != evidence->idle->sites[0].frame && matters(evidence, hottest->ns) &&
        hottest->site.file && !package_path(hottest->site.file))
        SAY(finding, tr("Meanwhile the late worker spends %s of its time at %s, in %s."),
            percent_label((double)hottest->ns, total).text, site_label(hottest->site).text,
            hottest->site.function);
    if (matters(evidence, worker_activity->reading.ns) && worker_activity->place)
        SAY(finding, tr("Reading from %s takes %s of that worker's time, at %s for each read."),
            file_label(worker_activity->place, worker_activity->filesystem).text,
            percent_label((double)worker_activity->reading.ns, total).text,
            duration_label((double)worker_activity->reading.ns /
                           (double)MAX(worker_activity->reading.count, 1))
                .text);
}

static void describe_restarts(const struct evidence *evidence, struct finding *finding) {
    const struct loader *loader = &evidence->device->loader;
    const struct diagnosis *diagnosis = evidence->idle->diagnosis;
    if (loader->starts <= 0 || !matters(evidence, (int64_t)(loader->restart_ns * evidence->steps)))
        return;
    struct label lost = duration_label(loader->restart_ns);
    if (diagnosis != &WORKER_RESTART && diagnosis != &TOO_FEW_WORKERS && can_persist(evidence))
        SAY(finding, tr("The workers restart for each pass: %s=True would save %s of %s."),
            setting_name(evidence, KNOB_PERSISTENT_WORKERS), lost.text, evidence->period);
    else
        SAY(finding,
            tr("%s started during these steps; stopping and starting them idles the GPU for %s of "
               "%s."),
            quantity_label((double)(int64_t)(loader->starts * evidence->steps + 0.5), NOUN_WORKER)
                .text,
            lost.text, evidence->period);
}

static void describe_loader(const struct evidence *evidence, struct finding *finding) {
    const struct loader *loader = &evidence->device->loader;
    describe_late_worker(evidence, finding);
    if (reads_more_than_it_uses(evidence->device))
        SAY(finding, tr("%s reads %s, and only %s reach the GPU."), evidence->period_first,
            bytes_label(loader->bytes_read).text, bytes_label(bytes_used(evidence->device)).text);
    else if (loader->bytes_read >= NOTABLE_BYTES && bytes_used(evidence->device) > 0)
        SAY(finding, tr("%s reads %s, and %s reach the GPU."), evidence->period_first,
            bytes_label(loader->bytes_read).text, bytes_label(bytes_used(evidence->device)).text);
    describe_restarts(evidence, finding);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (evidence->idle->loading == LOADING_IN_WORKERS)
        SET_HEADLINE(finding, tr("It waits for batches from the loader's workers."));
    /* What the training thread does while it waits for workers says nothing. The scheduler's counts
     * divide loading better than the calls do, since they see page faults. */
    if (!evidence->device->workers && matters(evidence, evidence->idle->io.ns))
        describe_io(evidence, finding);
    if (!evidence->device->loader.is_measured)
        describe_host_time(evidence, finding);
    describe_loader(evidence, finding);
}

const struct diagnosis SLOW_LOADING = {
    .id = "slow_loading",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .label = TR_LATER("loading data"),
    .headline = TR_LATER("It waits for the next batch."),
    .fix = TR_LATER(
        "load batches ahead of the loop, in enough workers and from fast storage; record that part "
        "of the job again to learn which is lacking. Risk: workers take memory."),
    .change = change,
    .describe = describe,
};
