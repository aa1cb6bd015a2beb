#include "diagnose/not_the_problem.h"

#include "diagnose/list.h"

/* To be worth clearing, work must take this much of a step, mostly while the GPU is working. */
#define NOTICEABLE_SHARE 0.05
#define IDLE_SHARE_MAX 0.2
#define TRIFLING_SHARE 0.01

static void clear_blocking_line(const struct evidence *all, sentences *list) {
    const struct blocking_line *blocking = &all->device->blocking;
    if (blocking->site.function)
        ADD_SENTENCE(list,
                     blocking->is_launch
                         ? tr("%s waits on a full queue for %s of %s, but the GPU is working for "
                              "%s of that.")
                         : tr("%s blocks for %s of %s, but the GPU is working for %s of that."),
                     subject_label(blocking->site).text, per_step(all, blocking->blocked_ns).text,
                     all->period,
                     percent_label((double)(blocking->blocked_ns - blocking->idle_ns),
                                   (double)blocking->blocked_ns)
                         .text);
}

static void clear_hidden_work(const struct evidence *all, sentences *list, enum cause cause,
                              const char *subject) {
    const struct cause_evidence *evidence = &all->device->evidence[cause];
    double window = (double)report_period(all->device)->window_ns;
    if (report_is_bottleneck(all->device, cause) ||
        (double)evidence->host_ns < NOTICEABLE_SHARE * window ||
        (double)evidence->ns > IDLE_SHARE_MAX * (double)evidence->host_ns)
        return;
    struct label time = per_step(all, evidence->host_ns);
    struct label hidden =
        percent_label((double)(evidence->host_ns - evidence->ns), (double)evidence->host_ns);
    if (evidence->host_site.function)
        ADD_SENTENCE(list, tr("%s %s takes %s of %s, but the GPU is working for %s of that."),
                     subject, place_label(evidence->host_site).text, time.text, all->period,
                     hidden.text);
    else
        ADD_SENTENCE(list, tr("%s takes %s of %s, but the GPU is working for %s of that."), subject,
                     time.text, all->period, hidden.text);
}

static void clear_hidden_copies(const struct evidence *all, sentences *list) {
    const struct period_summary *period = report_period(all->device);
    const struct traffic *uploads = &period->uploads;
    if (!report_is_bottleneck(all->device, CAUSE_TRANSFER) &&
        (double)uploads->all.ns >= NOTICEABLE_SHARE * (double)period->window_ns &&
        (double)uploads->alone_ns <= IDLE_SHARE_MAX * (double)uploads->all.ns)
        ADD_SENTENCE(
            list, tr("Uploads take %s of %s, but kernels run for %s of that."),
            per_step(all, uploads->all.ns).text, all->period,
            percent_label((double)(uploads->all.ns - uploads->alone_ns), (double)uploads->all.ns)
                .text);
}

static void clear_loading(const struct evidence *all, sentences *list) {
    const struct device_report *device = all->device;
    const struct loader *loader = &device->loader;
    const struct period_summary *period = report_period(device);
    double trifle = TRIFLING_SHARE * (double)period->window_ns;
    if (report_is_bottleneck(device, CAUSE_DATA_LOADING)) {
        if (loader->is_measured &&
            device->evidence[CAUSE_DATA_LOADING].diagnosis != &WORKER_RESTART &&
            loader->storage_ns < NOTICEABLE_SHARE * loader->busy_ns)
            ADD_SENTENCE(list, tr("Storage: waiting for it is %s of the time spent loading."),
                         percent_label(loader->storage_ns, loader->busy_ns).text);
        if (device->evidence[CAUSE_DATA_LOADING].diagnosis != &WORKER_RESTART &&
            period->causes[CAUSE_DATA_LOADING] * 2 > period->idle_ns)
            ADD_SENTENCE(
                list,
                tr("Batch size: loading grows with it, so a larger batch would not fill the GPU."));
    } else if (device->workers && (double)period->causes[CAUSE_DATA_LOADING] < trifle) {
        ADD_SENTENCE(list,
                     tr("Workers: they load for %s in %s, but prefetching hides it, so more of "
                        "them cannot help."),
                     duration_label(loader->busy_ns).text, all->period);
    } else if (!device->trace &&
               (double)(period->causes[CAUSE_DATA_LOADING] + period->causes[CAUSE_UNKNOWN]) <
                   trifle &&
               report_is_bottleneck(device, CAUSE_LAUNCH)) {
        ADD_SENTENCE(list,
                     tr("Workers: the GPU does not wait for data, so more of them cannot help."));
    }
}

sentences not_the_problem(const struct device_report *device) {
    struct evidence all = evidence_of_idle(device, CAUSE_UNKNOWN);
    sentences list = {0};
    const struct period_summary *period = report_period(device);
    if (!report_can_judge(device) || device->is_estimated)
        return list;
    /* The kept events cannot clear anything of what happened before them. */
    for (enum cause cause = 0; device->recent && cause < CAUSE_COUNT; cause++)
        if (report_is_bottleneck(device, cause) != device->evidence[cause].is_in_recent)
            return list;
    if (device->recent)
        return not_the_problem(device->recent);
    clear_blocking_line(&all, &list);
    /* A GPU that is waiting in a collective only seems to hide things. */
    if (report_has_collectives(device))
        return list;
    clear_hidden_work(&all, &list, CAUSE_LOGGING, tr("Logging"));
    clear_hidden_work(&all, &list, CAUSE_CHECKPOINT, tr("Saving"));
    clear_hidden_work(&all, &list, CAUSE_DATA_LOADING, tr("Loading"));
    clear_hidden_work(&all, &list, CAUSE_GC, tr("Garbage collection"));
    if (!device->trace)
        clear_hidden_work(&all, &list, CAUSE_HOST_COMPUTE, tr("CPU work"));
    clear_hidden_copies(&all, &list);
    clear_loading(&all, &list);
    if ((double)period->idle_ns < FINDING_SHARE * (double)period->window_ns)
        ADD_SENTENCE(
            &list, tr("Batch size and workers: there is next to no idle time for them to remove."));
    return list;
}
