/* What a job's loaders were doing, and which cores they had, as sentences. */
#include "diagnose/writing.h"

static struct label cores_label(double cores) {
    return quantity_label(cores, NOUN_CORE);
}

void describe_cores(struct writing *writing) {
    const struct cores *cores = &writing->device->loader.cores;
    struct label allowed = cores_label(cores->allowed);
    struct label used = cores_label(cores->used);
    double taken = cores->permitted - cores->free;
    if (cores->quota > 0)
        SAY(writing,
            tr("The job may use %s and has a quota of %s. It keeps %s busy, and other programs "
               "take %.1f."),
            allowed.text, cores_label(cores->quota).text, used.text, taken);
    else
        SAY(writing,
            tr("The job may use %s and has no quota. It keeps %s busy, and other programs take "
               "%.1f."),
            allowed.text, used.text, taken);
    if (cores->ranks > 1)
        SAY(writing, tr("%u ranks share those cores."), cores->ranks);
    if (cores->throttled_share >= MENTION_SHARE)
        SAY(writing, tr("The quota runs out in %s of its periods."),
            percent_label(cores->throttled_share, 1).text);
}

static void describe_late_worker(struct writing *writing) {
    const struct upstream *upstream = &writing->device->upstream;
    double total = (double)upstream->ns;
    if (upstream->ns * 2 < writing->evidence->ns)
        return;
    /* A hand-written loader's lines are the finding's own. */
    for (size_t i = 0;
         i < TOP_SITES && upstream->hottest[0].frame != writing->evidence->sites[0].frame; i++)
        if (matters(writing, upstream->hottest[i].ns))
            SAY(writing,
                i ? tr("It spends %s of its time at %s, in %s.")
                  : tr("Meanwhile the late worker spends %s of its time at %s, in %s."),
                percent_label((double)upstream->hottest[i].ns, total).text,
                site_label(upstream->hottest[i].site).text, upstream->hottest[i].site.function);
    if (matters(writing, upstream->library_ns))
        SAY(writing, tr("%s of that worker's time goes to %s."),
            percent_label((double)upstream->library_ns, total).text,
            library_label(upstream->library));
    if (matters(writing, upstream->reading.ns) && upstream->place)
        SAY(writing, tr("Reading from %s takes %s of that worker's time, at %s for each read."),
            file_label(upstream->place, upstream->filesystem).text,
            percent_label((double)upstream->reading.ns, total).text,
            duration_label((double)upstream->reading.ns / (double)MAX(upstream->reading.count, 1))
                .text);
}

static void describe_work(struct writing *writing) {
    const struct device_report *device = writing->device;
    const struct loader *loader = &device->loader;
    if (device->workers)
        SAY(writing,
            tr_plural("Loading for %s takes %s, shared by %s that is busy %s of the time.",
                      "Loading for %s takes %s, shared by %s that are busy %s of the time.",
                      device->workers == 1),
            writing->period, duration_label(loader->busy_ns).text,
            quantity_label(device->workers, loader->are_threads ? NOUN_THREAD : NOUN_WORKER).text,
            percent_label(loader->busy_share, 1).text);
    else
        SAY(writing, tr("Loading takes the training thread %s in %s."),
            duration_label(loader->busy_ns).text, writing->period);
    const struct {
        double ns;
        const char *format;
    } parts[] = {{loader->cpu_ns, tr("%s on a core")},
                 {loader->storage_ns, tr("%s blocked on storage")},
                 {loader->queued_ns, tr("%s queued for a core")},
                 {loader->locked_ns, tr("%s waiting for the interpreter lock")},
                 {loader->blocked_ns - loader->storage_ns, tr("%s asleep or held back")}};
    struct label split = {""};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].ns < MENTION_SHARE * loader->busy_ns)
            continue;
        struct label part =
            format_label(parts[i].format, percent_label(parts[i].ns, loader->busy_ns).text);
        split = split.text[0] ? format_label(tr("%s, %s"), split.text, part.text) : part;
    }
    SAY(writing, tr("That time is %s."), split.text);
    if (!(loader->faults >= 1) || loader->storage_ns < MENTION_SHARE * loader->busy_ns)
        return;
    struct label faults = quantity_label(loader->faults, NOUN_FAULT);
    if (loader->mapped_file)
        SAY(writing, tr("%s takes %s from mapped files, the largest of which is %s."),
            writing->period_first, faults.text,
            file_label(loader->mapped_file, loader->mapped_filesystem).text);
    else
        SAY(writing, tr("%s takes %s from mapped files."), writing->period_first, faults.text);
}

static const char *why_workers_cannot_help(bool has_workers, enum detail detail) {
    if (detail == DETAIL_CPU_QUOTA)
        return has_workers ? tr("More workers will not help: they would share the same quota.")
                           : tr("Workers will not help: they would share the same quota.");
    return has_workers ? tr("More workers will not help: they would share the same cores.")
                       : tr("Workers will not help: they would share the same cores.");
}

static void describe_obstacle(struct writing *writing) {
    const struct loader *loader = &writing->device->loader;
    enum detail detail = writing->evidence->detail;
    if (detail == DETAIL_CPU_AFFINITY && loader->allowed_cores == 1 &&
        loader->cores.permitted <= 64)
        SAY(writing, tr("The workers may use core %u only, of the %.0f that the job could have."),
            loader->first_core, loader->cores.permitted);
    else if (detail == DETAIL_CPU_AFFINITY)
        SAY(writing, tr("The workers may use %s, of the %.0f that the job could have."),
            cores_label(loader->allowed_cores).text, loader->cores.permitted);
    else if (detail == DETAIL_OVERSUBSCRIPTION && loader->pool_threads > loader->cores.runnable)
        SAY(writing, tr("The loaders keep %.0f threads at work, on %s."), loader->pool_threads,
            cores_label(loader->cores.allowed).text);
    else if (detail == DETAIL_OVERSUBSCRIPTION)
        SAY(writing, tr("On average %.1f threads are ready to run, on %s."), loader->cores.runnable,
            cores_label(loader->cores.usable).text);
    if (detail == DETAIL_CPU_AFFINITY || detail == DETAIL_CPU_QUOTA ||
        detail == DETAIL_OVERSUBSCRIPTION || writing->evidence->remedy == REMEDY_CHEAPER_SAMPLES)
        SAY(writing, "%s", why_workers_cannot_help(writing->device->workers, detail));
    else if (detail == DETAIL_SLOW_STORAGE)
        SAY(writing, tr("More workers help only if that storage serves parallel reads faster."));
    else if (loader_is_lock_bound(loader))
        SAY(writing, tr("More threads will not help: only one runs Python at a time."));
    else if (loader->resting_ns > 0)
        SAY(writing, tr("They work in bursts, and the GPU waits during those."));
    else if (writing->evidence->remedy == REMEDY_STEADIER_SUPPLY)
        SAY(writing, tr("More workers will not help: these are idle for much of the time."));
}

void describe_loader(struct writing *writing) {
    const struct loader *loader = &writing->device->loader;
    const struct cause_evidence *evidence = writing->evidence;
    if (!writing->device->upstream.ns && matters(writing, evidence->library_ns))
        SAY(writing, tr("%s of the time goes to %s."),
            percent_label((double)evidence->library_ns, (double)evidence->ns).text,
            library_label(evidence->library));
    describe_late_worker(writing);
    if (loader->starts > 0 && matters(writing, (int64_t)(loader->restart_ns * writing->steps)))
        SAY(writing,
            tr("%s started during these steps; stopping and starting them idles the GPU for %s of "
               "%s."),
            quantity_label((double)(int64_t)(loader->starts * writing->steps + 0.5), NOUN_WORKER)
                .text,
            duration_label(loader->restart_ns).text, writing->period);
    if (!loader->is_measured || evidence->detail == DETAIL_WORKER_RESTART)
        return;
    describe_work(writing);
    if (evidence->detail != DETAIL_SLOW_STORAGE)
        describe_cores(writing);
    describe_obstacle(writing);
}
