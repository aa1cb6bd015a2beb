#include "explain/runs.h"

#include "explain/verdict.h"

/* An evaluation is minor beside a training run unless it is this much longer. */
#define TRAINING_WEIGHT 10

/* Of the last process that worked there, since a sweep's driver may have been the first. */
static int64_t start_of(const struct analysis *analysis, const struct ledger *ledger) {
    return analysis->catalog.processes.items[ledger->process].start;
}

static int64_t end_of(const struct analysis *analysis, const struct ledger *ledger) {
    int64_t end = analysis->catalog.processes.items[ledger->process].end;
    return end ? end : END_OF_TIME;
}

/* Devices are numbered in the order of their first work. */
size_t runs_find(const struct analysis *analysis, uint32_t *run_of_device) {
    const struct catalog *catalog = &analysis->catalog;
    uint32_t count = 0;
    const struct ledger *first = NULL;
    int64_t end = 0;
    VEC_EACH (ledger, &analysis->ledgers) {
        if (!ledger->started)
            continue;
        bool is_new = !first || (!catalog_is_imported(catalog) && start_of(analysis, ledger) > end);
        for (const struct ledger *other = first;
             !is_new && !catalog_is_imported(catalog) && other < ledger; other++)
            is_new = other->started && ledger->process != other->process &&
                     devices_are_alike(&catalog->devices.items[other->device],
                                       &catalog->devices.items[ledger->device]) &&
                     other->window_start < start_of(analysis, ledger);
        first = is_new ? ledger : first;
        end = MAX(is_new ? 0 : end, end_of(analysis, ledger));
        count += is_new;
        run_of_device[ledger->device] = count - 1;
    }
    return count;
}

static double weight_of(const struct report *run) {
    double weight = 0;
    VEC_EACH (device, &run->devices)
        if (device->has_steps)
            weight = MAX(weight, report_window_ns(device) *
                                     (device->basis >= BASIS_OPTIMIZER ? TRAINING_WEIGHT : 1));
    return weight;
}

static struct run describe(const struct analysis *analysis, struct report *run, bool is_minor) {
    verdict_decide(run);
    struct judgement judgement = verdict_against_limit(run, 1);
    int64_t start = start_of(analysis, &analysis->ledgers.items[run->devices.items->number]);
    return (struct run){.title = run->title,
                        .from = MAX(start - catalog_job_start(&analysis->catalog, start), 0),
                        .idle_share = judgement.share,
                        .least_idle_share = is_minor ? 0 : judgement.least,
                        .is_judged = !judgement.doubt};
}

static size_t choose(const struct analysis *analysis, struct report *runs, size_t count,
                     struct report *report) {
    double heaviest = 0;
    for (size_t i = 0; i < count; i++)
        heaviest = MAX(heaviest, weight_of(&runs[i]));
    bool is_first_to_list = !report->runs.count;
    size_t chosen = 0;
    int64_t latest = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_minor = weight_of(&runs[i]) * FAR_LONGER < heaviest;
        int64_t end = analysis->ledgers.items[runs[i].devices.items->number].booked_until;
        chosen = !is_minor && end >= latest ? i : chosen;
        latest = is_minor ? latest : MAX(latest, end);
        if (is_first_to_list)
            VEC_PUSH(&report->runs, describe(analysis, &runs[i], is_minor));
    }
    chosen = analysis->wanted_run ? MIN(analysis->wanted_run, count) - 1 : chosen;
    report->run = is_first_to_list ? chosen : report->run;
    return chosen;
}

void runs_choose(const struct analysis *analysis, struct report *runs, size_t count,
                 struct report *report) {
    if (!count)
        return;
    struct report *chosen = &runs[count > 1 ? choose(analysis, runs, count, report) : 0];
    report->title = report->title ? report->title : chosen->title;
    VEC_EACH (device, &chosen->devices)
        VEC_PUSH(&report->devices, *device);
    chosen->devices.count = 0;
    VEC_EACH (note, &chosen->notes)
        report_note(report, *note);
    for (size_t i = 0; i < count; i++)
        report_free(&runs[i]);
}
