/* What a job's loaders were doing, and which cores they had, as sentences. */
#include "render/writing.h"

#include <stdio.h>

static struct label cores_label(double cores) {
    return count_label(cores, "core");
}

void describe_cores(struct writing *writing) {
    const struct cores *cores = &writing->device->loader.cores;
    struct label limit = {"no quota"};
    if (cores->quota > 0)
        snprintf(limit.text, sizeof limit.text, "a quota of %.100s",
                 cores_label(cores->quota).text);
    SAY(writing, "The job may use %s and has %s. It keeps %s busy, and other programs take %.1f.",
        cores_label(cores->allowed).text, limit.text, cores_label(cores->used).text,
        cores->permitted - cores->free);
    if (cores->ranks > 1)
        SAY(writing, "%u ranks share those cores.", cores->ranks);
    if (cores->throttled_share >= MENTION_SHARE)
        SAY(writing, "The quota runs out in %s of its periods.",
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
            SAY(writing, "%s spends %s of its time at %s, in %s.",
                i ? "It" : "Meanwhile the late worker",
                percent_label((double)upstream->hottest[i].ns, total).text,
                site_label(upstream->hottest[i].site).text, upstream->hottest[i].site.function);
    if (matters(writing, upstream->library_ns))
        SAY(writing, "%s of that worker's time goes to %s.",
            percent_label((double)upstream->library_ns, total).text,
            library_label(upstream->library));
    if (matters(writing, upstream->reading.ns) && upstream->place)
        SAY(writing, "Reading from %s takes %s of that worker's time, at %s for each read.",
            file_label(upstream->place, upstream->filesystem).text,
            percent_label((double)upstream->reading.ns, total).text,
            duration_label((double)upstream->reading.ns / (double)MAX(upstream->reading.count, 1))
                .text);
}

static void describe_work(struct writing *writing) {
    const struct device_report *device = writing->device;
    const struct loader *loader = &device->loader;
    if (device->workers)
        SAY(writing, "Loading for %s takes %s, shared by %s that %s busy %s of the time.",
            writing->period, duration_label(loader->busy_ns).text,
            count_label(device->workers, loader->are_threads ? "thread" : "worker").text,
            device->workers == 1 ? "is" : "are", percent_label(loader->busy_share, 1).text);
    else
        SAY(writing, "Loading takes the training thread %s in %s.",
            duration_label(loader->busy_ns).text, writing->period);
    const struct {
        double ns;
        const char *what;
    } parts[] = {{loader->cpu_ns, "on a core"},
                 {loader->storage_ns, "blocked on storage"},
                 {loader->queued_ns, "queued for a core"},
                 {loader->locked_ns, "waiting for the interpreter lock"},
                 {loader->blocked_ns - loader->storage_ns, "asleep or held back"}};
    char *split = format_text("%s", "");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].ns < MENTION_SHARE * loader->busy_ns)
            continue;
        char *longer = format_text("%s%s%s %s", split, split[0] ? ", " : "",
                                   percent_label(parts[i].ns, loader->busy_ns).text, parts[i].what);
        free(split);
        split = longer;
    }
    SAY(writing, "That time is %s.", split);
    free(split);
    if (loader->faults >= 1 && loader->storage_ns >= MENTION_SHARE * loader->busy_ns)
        SAY(writing, "%s takes %s from mapped files%s%s.", writing->period_first,
            count_label(loader->faults, "major page fault").text,
            loader->mapped_file ? ", the largest of which is " : "",
            loader->mapped_file ? file_label(loader->mapped_file, loader->mapped_filesystem).text
                                : "");
}

static void describe_obstacle(struct writing *writing) {
    const struct loader *loader = &writing->device->loader;
    enum detail detail = writing->evidence->detail;
    if (detail == DETAIL_CPU_AFFINITY && loader->allowed_cores == 1 &&
        loader->cores.permitted <= 64)
        SAY(writing, "The workers may use core %u only, of the %.0f that the job could have.",
            loader->first_core, loader->cores.permitted);
    else if (detail == DETAIL_CPU_AFFINITY)
        SAY(writing, "The workers may use %s, of the %.0f that the job could have.",
            cores_label(loader->allowed_cores).text, loader->cores.permitted);
    else if (detail == DETAIL_OVERSUBSCRIPTION && loader->pool_threads > loader->cores.runnable)
        SAY(writing, "The loaders keep %.0f threads at work, on %s.", loader->pool_threads,
            cores_label(loader->cores.allowed).text);
    else if (detail == DETAIL_OVERSUBSCRIPTION)
        SAY(writing, "On average %.1f threads are ready to run, on %s.", loader->cores.runnable,
            cores_label(loader->cores.usable).text);
    if (detail == DETAIL_CPU_AFFINITY || detail == DETAIL_CPU_QUOTA ||
        detail == DETAIL_OVERSUBSCRIPTION || writing->evidence->remedy == REMEDY_CHEAPER_SAMPLES)
        SAY(writing, "%s will not help: they would share the same %s.",
            writing->device->workers ? "More workers" : "Workers",
            detail == DETAIL_CPU_QUOTA ? "quota" : "cores");
    else if (detail == DETAIL_SLOW_STORAGE)
        SAY(writing, "More workers help only if that storage serves parallel reads faster.");
    else if (loader_is_lock_bound(loader))
        SAY(writing, "More threads will not help: only one runs Python at a time.");
    else if (loader->resting_ns > 0)
        SAY(writing, "They work in bursts, and the GPU waits during those.");
    else if (writing->evidence->remedy == REMEDY_STEADIER_SUPPLY)
        SAY(writing, "More workers will not help: these are idle for much of the time.");
}

void describe_loader(struct writing *writing) {
    const struct loader *loader = &writing->device->loader;
    const struct evidence *evidence = writing->evidence;
    if (!writing->device->upstream.ns && matters(writing, evidence->library_ns))
        SAY(writing, "%s of the time goes to %s.",
            percent_label((double)evidence->library_ns, (double)evidence->ns).text,
            library_label(evidence->library));
    describe_late_worker(writing);
    if (loader->starts > 0 && matters(writing, (int64_t)(loader->restart_ns * writing->steps)))
        SAY(writing,
            "%s started during these steps; stopping and starting them idles the GPU for %s of %s.",
            count_label((double)(int64_t)(loader->starts * writing->steps + 0.5), "worker").text,
            duration_label(loader->restart_ns).text, writing->period);
    if (!loader->is_measured || evidence->detail == DETAIL_WORKER_RESTART)
        return;
    describe_work(writing);
    if (evidence->detail != DETAIL_SLOW_STORAGE)
        describe_cores(writing);
    describe_obstacle(writing);
}
