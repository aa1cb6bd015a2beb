#include "explain/measure/runs.h"

#include "explain/measure/verdict.h"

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

/* Two that began together are one GPU whose UUID was not yet known. */
static bool replaces(const struct analysis *analysis, const struct ledger *later,
                     const struct ledger *earlier) {
    const struct device *devices = analysis->catalog.devices.items;
    return devices_are_alike(&devices[earlier->device], &devices[later->device]) &&
           (earlier->window_start < start_of(analysis, later) ||
            earlier->booked_until <= later->window_start ||
            later->window_start - earlier->window_start > SECOND);
}

/* Devices are numbered in the order of their first work. When one is replaced, those that go on
 * working belong with its successor. */
size_t runs_find(const struct analysis *analysis, uint32_t *run_of_device) {
    uint32_t count = 0;
    AUTO_FREE VEC(const struct ledger *) members = {0};
    VEC_EACH (ledger, &analysis->ledgers) {
        if (!ledger->started)
            continue;
        bool all_ended = true;
        bool is_successor = false;
        VEC_EACH (member, &members) {
            all_ended &= end_of(analysis, *member) < start_of(analysis, ledger);
            is_successor |= replaces(analysis, ledger, *member);
        }
        if (!count || (!catalog_is_imported(&analysis->catalog) && (all_ended || is_successor))) {
            VEC_KEEP_IF(member, &members,
                        (*member)->booked_until > ledger->window_start && !all_ended &&
                            !replaces(analysis, ledger, *member));
            VEC_EACH (member, &members)
                run_of_device[(*member)->device] = count;
            count++;
        }
        VEC_PUSH(&members, ledger);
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
