#include "job/live_summary.h"

#include "explain/loading/loader.h"
#include "explain/measure/capture_quality.h"
#include "explain/measure/cause_evidence.h"
#include "explain/steps/live_steps.h"
#include "model/host_gpus.h"

/* Anything shorter than both of these may be part of an ordinary step. */
#define PAUSE_MIN (2 * SECOND)
#define PAUSE_STEPS_MIN 2
/* A busy device's records trail by its queue, and by the time between flushes. */
#define UNFINISHED_MIN (5 * SECOND)
/* Without steps, a shorter time says nothing about the job. */
#define STEPLESS_MIN (500 * MILLISECOND)

static void classify_recent(struct device_report *device, const struct analysis *analysis,
                            const struct ledger *ledger, const struct live_steps *recent) {
    /* Concluding is done once for each set of roles, and these go on growing. */
    struct line_roles line_roles = {.roles = &analysis->roles, .groups = &analysis->groups};
    VEC_EACH (counts, &analysis->line_roles.stacks)
        VEC_PUSH(&line_roles.stacks, *counts);
    analysis_observe_sampled_launches(analysis, &line_roles, &recent->totals);
    double watched = (double)(ledger->booked_until - ledger->window_start - ledger->unseen_ns);
    double pace = (double)recent->steps / (double)MAX(recent->end - recent->start, 1);
    line_roles_conclude(&line_roles, (uint64_t)MIN(MAX(watched * pace, 0), (double)END_OF_TIME));
    AUTO_FREE share_list shares = {0};
    classify_totals(&line_roles, &analysis->accounts, &recent->totals, &shares,
                    loader_crowding(&analysis->groups,
                                    thread_group_of(&analysis->groups, ledger->last_launcher),
                                    recent->start, recent->end));
    struct classified classified = {&analysis->roles, &analysis->accounts, &shares,
                                    &analysis->groups, NULL};
    period_add(&device->whole, &classified);
    gather_cause_evidence(device, &classified);
    line_roles_free(&line_roles);
}

static void measure(struct live_device *live, struct analysis *analysis, struct ledger *ledger) {
    struct device_report *device = &live->device;
    ledger->steps.sliding.has_moved |= analysis->watched_from != 0;
    struct live_steps recent = live_steps_measure(&ledger->steps, LIVE_PERIOD);
    classify_recent(device, analysis, ledger, &recent);
    VEC_FREE(&recent.totals);
    struct period_summary *period = &device->whole;
    device->steps = recent.steps;
    device->has_steps = recent.steps > 0;
    device->basis = recent.basis;
    device->median_step_ns = recent.steps ? period->window_ns / (int64_t)recent.steps : 0;
    live->age_ns = MAX(analysis_latest(analysis) - recent.end, 0);
    live->missing_ns = period->hole_ns;
    period->window_ns -= period->hole_ns;
    period->idle_ns -= period->hole_ns;
    period->causes[CAUSE_UNKNOWN] = MAX(period->causes[CAUSE_UNKNOWN] - period->hole_ns, 0);
    period->hole_ns = 0;
    device->steady = *period;
    if (device->is_estimated)
        capture_assess_estimate(device, analysis, ledger);
}

static void drop_figures(struct live_device *live, enum live_state state) {
    live->state = state;
    live->device.has_steps = false;
    live->device.steps = 0;
    live->device.whole = (struct period_summary){0};
    live->age_ns = live->missing_ns = 0;
}

struct subject {
    const struct analysis *analysis;
    const struct ledger *ledger;
    uint32_t process;
    uint32_t thread; /* that drives the device */
};

static void note_wait(struct live_device *live, const struct subject *subject,
                      enum live_state state, int64_t since) {
    const struct analysis *analysis = subject->analysis;
    int64_t now = analysis_latest(analysis);
    drop_figures(live, state);
    live->waited_ns = now - since;
    live->driver = tail_locate(&analysis->tail, &analysis->blame, subject->thread,
                               MAX(since, now - LIVE_PERIOD), now);
}

static bool has_lost_sight(const struct subject *subject) {
    VEC_EACH (spot, &subject->analysis->blind_spots)
        if ((!spot->process || spot->process == subject->process) &&
            spot->reason != UNSEEN_STOPPED &&
            spot->end >= subject->analysis->timeline.settled_until)
            return true;
    return false;
}

static bool may_lack_work(const struct subject *subject, int64_t since) {
    const struct timeline *timeline = &subject->analysis->timeline;
    return timeline->holes.count ||
           timeline_first_orphan(timeline, subject->process, since, END_OF_TIME) < END_OF_TIME;
}

/* A gap that no work has ended is idle only as far as the books are settled. */
static void judge_silence(struct live_device *live, const struct subject *subject,
                          int64_t patience) {
    const struct analysis *analysis = subject->analysis;
    const struct ledger *ledger = subject->ledger;
    int64_t settled = analysis->timeline.settled_until;
    int64_t since = MAX(ledger_active_until(ledger), analysis->watched_from);
    if (analysis->timeline.queues.items[ledger->device].work.count || settled - since < patience)
        return;
    if (may_lack_work(subject, ledger->last_submission)) {
        drop_figures(live, LIVE_UNSEEN);
        return;
    }
    note_wait(live, subject, LIVE_PAUSED, since);
    if (!process_ends_estimated(&analysis->catalog.processes.items[subject->process]))
        live->device.whole.window_ns = live->device.whole.idle_ns = settled - since;
}

static void judge(struct live_device *live, const struct subject *subject) {
    const struct analysis *analysis = subject->analysis;
    const struct ledger *ledger = subject->ledger;
    int64_t now = analysis_latest(analysis);
    int64_t patience = MAX(PAUSE_MIN, PAUSE_STEPS_MIN * live->device.median_step_ns);
    int64_t known_until = MAX(analysis->watermark, analysis->watched_from);
    bool is_between_windows =
        analysis->has_windows && (ledger->is_blind || !ledger->started) && !has_lost_sight(subject);
    if (analysis->is_finished || analysis->catalog.processes.items[subject->process].end)
        live->state = LIVE_ENDED;
    else if (now - known_until >= MAX(UNFINISHED_MIN, patience))
        note_wait(live, subject, LIVE_UNFINISHED, known_until);
    else if (cells_rested(&analysis->shells, subject->thread, ledger->last_submission,
                          analysis->timeline.settled_until))
        drop_figures(live, LIVE_BETWEEN_CELLS);
    else if (is_between_windows && analysis->tail.has_hooked_launches &&
             now - analysis->tail.start >= patience)
        note_wait(live, subject, LIVE_PAUSED, analysis->tail.start);
    else if (is_between_windows)
        live->state = LIVE_BETWEEN_WINDOWS;
    else if (ledger->is_blind || has_lost_sight(subject) ||
             live->device.doubt == DOUBT_UNHOOKED_WORK)
        drop_figures(live, LIVE_UNSEEN);
    else if (ledger->started || analysis->watched_from)
        judge_silence(live, subject, patience);
}

static void identify(struct live_device *live, const struct catalog *catalog, const gpu_list *gpus,
                     uint32_t number) {
    const struct device *known = &catalog->devices.items[number];
    struct device_report *device = &live->device;
    device->number = number;
    device->rank = known->rank;
    device->index = known->index;
    device->name = catalog_text(catalog, known->name);
    live->card_uuid = device->uuid = catalog_text(catalog, known->uuid);
    device->card.gpu = host_gpus_find(gpus, bare_uuid(device->uuid));
    VEC_EACH (gpu, gpus)
        if (device->card.gpu && !gpu->is_instance && gpu->index == device->card.gpu->index)
            live->card_uuid = gpu->uuid;
}

/* 0 if none has a stream there. */
static uint32_t process_on(const struct catalog *catalog, const struct ledger *ledger) {
    uint32_t process = ledger->process;
    for (size_t i = catalog->streams.count; !process && i--;)
        if (catalog->streams.items[i].device == ledger->device)
            process = catalog->streams.items[i].process;
    return process;
}

void live_summarize(struct live_host *host, struct analysis *analysis) {
    const struct catalog *catalog = &analysis->catalog;
    if (!analysis->is_finished)
        analysis_catch_up(analysis);
    int64_t now = analysis_latest(analysis);
    host->running_ns = MAX(now - catalog_job_start(catalog, now), 0);
    host->gpus = host_gpus_of(catalog);
    uint32_t titled = catalog->processes.count > 1;
    VEC_EACH (ledger, &analysis->ledgers) {
        uint32_t process = process_on(catalog, ledger);
        if (!process || (catalog->processes.items[process].end &&
                         catalog_is_superseded(catalog, ledger->device)))
            continue;
        titled = process;
        VEC_EXTEND(&host->devices, host->devices.count + 1);
        struct live_device *live = VEC_LAST(&host->devices);
        identify(live, catalog, &host->gpus, ledger->device);
        live->device.is_estimated = ledger->estimated_from != 0;
        measure(live, analysis, ledger);
        if (!live->device.has_steps && live->device.whole.window_ns < STEPLESS_MIN)
            drop_figures(live, LIVE_WORKING);
        uint32_t thread =
            ledger->last_thread ? ledger->last_thread : analysis->blame.main_threads.items[process];
        judge(live, &(struct subject){analysis, ledger, process, thread});
    }
    host->title = catalog_text(catalog, catalog->processes.items[titled].title);
}

void live_job_free(live_job *job) {
    VEC_EACH (host, job) {
        VEC_FREE(&host->gpus);
        VEC_FREE(&host->devices);
    }
    VEC_FREE(job);
}
