#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/loading_time.h"
#include "diagnose/loading/worker_model.h"
#include "diagnose/settings.h"
#include "util/source_text.h"

#define NOTABLE_CORES 0.15
#define NEARLY_ALL 0.85
#define STILL_SLOW 1.5

static struct label cores_label(double cores) {
    return quantity_label(cores, NOUN_CORE);
}

void describe_cores(const struct evidence *evidence, struct finding *finding) {
    const struct cores *cores = &evidence->device->loader.cores;
    struct label allowed = cores_label(cores->allowed);
    struct label used = cores_label(cores->used - cores->pooled);
    double taken = cores->permitted - cores->free;
    if (cores->quota > 0)
        SAY(finding,
            tr("The job may use %s and has a quota of %s. It keeps %s busy, and other programs "
               "take %.1f."),
            allowed.text, cores_label(cores->quota).text, used.text, taken);
    else if (taken >= NOTABLE_CORES)
        SAY(finding, tr("The job may use %s. It has work for %s, and other programs take %.1f."),
            allowed.text, used.text, taken);
    else
        SAY(finding, tr("The job may use %s, and has work for %s."), allowed.text, used.text);
    if (cores->ranks > 1)
        SAY(finding, tr("%u ranks share those cores."), cores->ranks);
    if (cores->throttled_share >= MENTION_SHARE)
        SAY(finding, tr("The quota runs out in %s of its periods."),
            percent_label(cores->throttled_share, 1).text);
}

void describe_work(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct loader *loader = &device->loader;
    if (device->workers)
        SAY(finding,
            tr_plural("Loading for %s takes %s, shared by %s that is busy %s of the time.",
                      "Loading for %s takes %s, shared by %s that are busy %s of the time.",
                      device->workers == 1),
            evidence->period, duration_label(loader->busy_ns).text,
            quantity_label(device->workers, loader->are_threads ? NOUN_THREAD : NOUN_WORKER).text,
            percent_label(loader->busy_share, 1).text);
    else if (NEARLY_ALL * loader->busy_ns > (double)evidence->idle->ns / evidence->steps ||
             loader->cpu_ns < NEARLY_ALL * loader->busy_ns)
        SAY(finding, tr("Loading takes the training thread %s in %s."),
            duration_label(loader->busy_ns).text, evidence->period);
    if (loader->cpu_ns >= NEARLY_ALL * loader->busy_ns)
        return;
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
    SAY(finding, tr("That time is %s."), split.text);
    if (!(loader->faults >= 1) || loader->storage_ns < MENTION_SHARE * loader->busy_ns)
        return;
    struct label faults = quantity_label(loader->faults, NOUN_FAULT);
    if (loader->mapped_file)
        SAY(finding, tr("%s takes %s from mapped files, the largest of which is %s."),
            evidence->period_first, faults.text,
            file_label(loader->mapped_file, loader->mapped_filesystem).text);
    else
        SAY(finding, tr("%s takes %s from mapped files."), evidence->period_first, faults.text);
}

bool describe_worker_limits(const struct evidence *evidence, struct finding *finding) {
    const struct loader *loader = &evidence->device->loader;
    if (loader_is_lock_bound(loader))
        SAY(finding, tr("More threads will not help: only one runs Python at a time."));
    else if (loader->resting_ns > 0)
        SAY(finding, tr("They work in bursts, and the GPU waits during those."));
    return loader_is_lock_bound(loader) || loader->resting_ns > 0;
}

void describe_shared_cores(const struct evidence *evidence, struct finding *finding) {
    SAY(finding, evidence->device->workers
                     ? tr("More workers will not help: they would share the same cores.")
                     : tr("Workers will not help: they would share the same cores."));
}

bool describe_handover(const struct evidence *evidence, struct finding *finding) {
    double taking = added_handover(evidence->device).taking_ns;
    if (taking * 2 * evidence->steps < (double)evidence->idle->ns)
        return false;
    SAY(finding, tr("Workers will not help: taking over their batches would cost about %s in %s."),
        duration_label(taking).text, evidence->period);
    return true;
}

void describe_workers_instead(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    if (evidence->idle->loading == LOADING_IN_TRAINING_THREAD)
        finding->detail = "in_training_thread";
    uint32_t workers = device->loader.is_measured ? advised_workers(evidence) : 0;
    if (workers)
        SAY(finding, tr("With %s instead, %s would take about %s."),
            quantity_label(workers, NOUN_WORKER).text, evidence->period,
            duration_label(step_with_advised_workers(evidence, unloaded_step(evidence))).text);
}

void describe_oversubscription(const struct evidence *evidence, struct finding *finding) {
    const struct loader *loader = &evidence->device->loader;
    describe_work(evidence, finding);
    describe_cores(evidence, finding);
    SET_HEADLINE(finding, tr("Loading runs far more threads than there are cores."));
    finding->detail = "oversubscription";
    if (loader->pool_threads > loader->cores.runnable)
        SAY(finding, tr("The loaders keep %.0f threads at work, on %s."), loader->pool_threads,
            cores_label(loader->cores.allowed).text);
    else
        SAY(finding, tr("On average %.1f threads are ready to run, on %s."), loader->cores.runnable,
            cores_label(loader->cores.usable).text);
    describe_shared_cores(evidence, finding);
}

/* Only one that is made by a statement at the top level is surely made once. */
bool source_may_rebuild_loader(const char *source) {
    for (const char *at = source; (at = strstr(at, "DataLoader(")); at++) {
        const char *line = at;
        while (line > source && line[-1] != '\n')
            line--;
        if (matches_any(line, starts_with, (const char *const[]){" ", "\t", "for ", "def ", NULL}))
            return true;
    }
    return false;
}

/* Workers last only as long as their loader. */
static struct label with_lasting_loader(const struct evidence *evidence, struct label words) {
    const struct catalog *catalog = evidence->device->catalog;
    const struct cause_evidence *idle = evidence->idle;
    const char *file = idle->entry.file ? idle->entry.file : idle->sites[0].site.file;
    AUTO_FREE char *source = catalog && file ? source_contents(file, catalog->began_at) : NULL;
    return source && source_may_rebuild_loader(source)
               ? format_label(
                     tr("%s; if the loader is rebuilt for each epoch, also build it just once"),
                     words.text)
               : words;
}

struct label advise_persistence(const struct evidence *evidence, struct finding *finding) {
    return with_lasting_loader(
        evidence, advise_setting(evidence, finding, KNOB_PERSISTENT_WORKERS, "False", NULL));
}

/* A trainer has one setting for all its loaders. */
void name_loader(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const char *workers = setting_name(evidence, KNOB_WORKERS);
    if (!finding->settings.count)
        return;
    if (device->phase == PHASE_EVALUATION)
        SET_FIX(finding, tr("for the validation's loader, %s"), finding->fix);
    else if (device->phase == PHASE_TRAINING && device->recurrence.run_ns && workers &&
             !strcmp(workers, knob_words(0, KNOB_WORKERS)->name))
        SET_FIX(finding, tr("for the training's loader, %s"), finding->fix);
}

/* Beside the number of workers, which says where both go. */
static struct label note_persistence(const struct evidence *evidence, struct finding *finding) {
    advise_persistence(evidence, finding);
    const struct setting *setting = VEC_LAST(&finding->settings);
    return with_lasting_loader(evidence, format_label("%s=%s", setting->name, setting->value));
}

/* Where the cores set a limit, what is left to do once the workers are there. */
static void describe_rest(const struct evidence *evidence, struct finding *finding) {
    struct library_share known = costliest_library(evidence->device);
    double unloaded = unloaded_step(evidence);
    if (known.library && evidence->device->loader.is_measured &&
        step_with_advised_workers(evidence, unloaded) > STILL_SLOW * unloaded)
        SAY(finding, tr("Some of the wait will remain with workers: %s of loading goes to %s."),
            percent_label(known.share, 1).text, library_label(known.library));
}

void advise_workers(const struct evidence *evidence, struct finding *finding, uint32_t count) {
    const struct device_report *device = evidence->device;
    const struct loader *loader = &device->loader;
    finding->workers = count;
    describe_rest(evidence, finding);
    if (!has_data_loader(device) || !setting_name(evidence, KNOB_WORKERS)) {
        SET_FIX(finding,
                tr("load batches in %s, ahead of the loop. Risk: each needs a core and memory, and "
                   "must be given its own part of the data."),
                quantity_label(count, threads_will_do(loader) ? NOUN_THREAD : NOUN_WORKER_PROCESS)
                    .text);
        return;
    }
    struct label workers = advise_number(evidence, finding, KNOB_WORKERS,
                                         loader->are_threads ? 0 : device->workers, count);
    if (should_persist(evidence))
        SET_FIX(
            finding,
            tr("set %s and %s. Risk: each worker needs a core and memory, and misses later changes "
               "to the dataset; an IterableDataset must split its samples among them."),
            workers.text, note_persistence(evidence, finding).text);
    else
        SET_FIX(finding,
                tr("set %s. Risk: each worker needs a core and memory, random streams "
                   "change, and an IterableDataset must split its samples among them."),
                workers.text);
    name_loader(evidence, finding);
}
