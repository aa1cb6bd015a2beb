#include "explain/measure/live_summary.h"

#include "explain/streaming/analysis.h"
#include "explain/measure/capture_quality.h"
#include "explain/measure/loader.h"
#include "explain/ledger/live_steps.h"
#include "explain/measure/period_totals.h"
#include "model/host_gpus.h"

/* Anything shorter than both of these may be part of an ordinary step. */
#define PAUSE_MIN (2 * SECOND)
#define PAUSE_STEPS_MIN 2
/* A busy device's records trail by its queue, and by the time between flushes. */
#define UNFINISHED_MIN (5 * SECOND)
/* Without steps, a shorter time says nothing about the job. */
#define STEPLESS_MIN (500 * MILLISECOND)

static void classify_recent(struct device_report *device, const struct analysis *analysis,
                            const struct ledger *ledger, const struct recent *recent) {
    /* Concluding is done once for each set of habits, and these go on growing. */
    struct habits habits = {.traits = &analysis->traits, .crews = &analysis->crews};
    VEC_EACH (habit, &analysis->habits.stacks)
        VEC_PUSH(&habits.stacks, *habit);
    analysis_observe_sampled_launches(analysis, &habits, &recent->totals);
    double watched = (double)(ledger->booked_until - ledger->window_start - ledger->unseen_ns);
    double pace = (double)recent->steps / (double)MAX(recent->end - recent->start, 1);
    habits_conclude(&habits, (uint64_t)MIN(MAX(watched * pace, 0), (double)END_OF_TIME));

    share_list shares = {0};
    classify_totals(&habits, &analysis->accounts, &recent->totals, &shares);
    classify_crowding(&analysis->accounts, &shares,
                      loader_crowding(&analysis->crews,
                                      crews_of(&analysis->crews, ledger->last_launcher),
                                      recent->start, recent->end));
    struct classified classified = {&analysis->traits, &analysis->accounts, &shares,
                                    &analysis->crews};
    summary_add(&device->whole, &classified);
    summary_gather_evidence(device, &classified);
    VEC_FREE(&shares);
    habits_free(&habits);
}

static void measure(struct glance *glance, struct analysis *analysis, struct ledger *ledger) {
    struct device_report *device = &glance->device;
    ledger->steps.sliding.has_moved |= analysis->watched_from != 0;
    struct recent recent = recent_measure(&ledger->steps, GLANCE_LENGTH);
    classify_recent(device, analysis, ledger, &recent);
    VEC_FREE(&recent.totals);
    struct period_summary *period = &device->whole;
    device->steps = recent.steps;
    device->has_steps = recent.steps > 0;
    device->basis = recent.basis;
    device->median_step_ns = recent.steps ? period->window_ns / (int64_t)recent.steps : 0;
    glance->age_ns = MAX(analysis_latest(analysis) - recent.end, 0);
    glance->missing_ns = period->hole_ns;
    period->window_ns -= period->hole_ns;
    period->idle_ns -= period->hole_ns;
    period->causes[CAUSE_UNKNOWN] = MAX(period->causes[CAUSE_UNKNOWN] - period->hole_ns, 0);
    period->hole_ns = 0;
    device->steady = *period;
    if (device->is_estimated)
        capture_assess_estimate(device, analysis, ledger);
}

static void drop_figures(struct glance *glance, enum glance_state state) {
    glance->state = state;
    glance->device.has_steps = false;
    glance->device.steps = 0;
    glance->device.whole = (struct period_summary){0};
    glance->age_ns = glance->missing_ns = 0;
}

struct subject {
    const struct analysis *analysis;
    const struct ledger *ledger;
    uint32_t process;
    uint32_t thread; /* that drives the device */
};

static void note_wait(struct glance *glance, const struct subject *subject, enum glance_state state,
                      int64_t since) {
    const struct analysis *analysis = subject->analysis;
    int64_t now = analysis_latest(analysis);
    drop_figures(glance, state);
    glance->waited_ns = now - since;
    glance->driver = tail_locate(&analysis->tail, &analysis->blame, subject->thread,
                                 MAX(since, now - GLANCE_LENGTH), now);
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
static void judge_silence(struct glance *glance, const struct subject *subject, int64_t patience) {
    const struct analysis *analysis = subject->analysis;
    const struct ledger *ledger = subject->ledger;
    int64_t settled = analysis->timeline.settled_until;
    int64_t since = MAX(ledger_active_until(ledger), analysis->watched_from);
    if (analysis->timeline.queues.items[ledger->device].work.count || settled - since < patience)
        return;
    if (may_lack_work(subject, ledger->last_submission)) {
        drop_figures(glance, GLANCE_UNSEEN);
        return;
    }
    note_wait(glance, subject, GLANCE_PAUSED, since);
    if (!process_ends_estimated(&analysis->catalog.processes.items[subject->process]))
        glance->device.whole.window_ns = glance->device.whole.idle_ns = settled - since;
}

static void judge(struct glance *glance, const struct subject *subject) {
    const struct analysis *analysis = subject->analysis;
    const struct ledger *ledger = subject->ledger;
    int64_t now = analysis_latest(analysis);
    int64_t patience = MAX(PAUSE_MIN, PAUSE_STEPS_MIN * glance->device.median_step_ns);
    int64_t known_until = MAX(analysis->watermark, analysis->watched_from);
    bool is_between_windows =
        analysis->has_windows && (ledger->is_blind || !ledger->started) && !has_lost_sight(subject);
    if (analysis->is_finished || analysis->catalog.processes.items[subject->process].end)
        glance->state = GLANCE_ENDED;
    else if (now - known_until >= MAX(UNFINISHED_MIN, patience))
        note_wait(glance, subject, GLANCE_UNFINISHED, known_until);
    else if (cells_rested(&analysis->shells, subject->thread, ledger->last_submission,
                          analysis->timeline.settled_until))
        drop_figures(glance, GLANCE_BETWEEN_CELLS);
    else if (is_between_windows && analysis->tail.has_hooked_launches &&
             now - analysis->tail.start >= patience)
        note_wait(glance, subject, GLANCE_PAUSED, analysis->tail.start);
    else if (is_between_windows)
        glance->state = GLANCE_BETWEEN_WINDOWS;
    else if (ledger->is_blind || has_lost_sight(subject) ||
             glance->device.doubt == DOUBT_UNHOOKED_WORK)
        drop_figures(glance, GLANCE_UNSEEN);
    else if (ledger->started || analysis->watched_from)
        judge_silence(glance, subject, patience);
}

static void identify(struct glance *glance, const struct catalog *catalog, const gpu_list *gpus,
                     uint32_t number) {
    const struct device *known = &catalog->devices.items[number];
    struct device_report *device = &glance->device;
    device->number = number;
    device->rank = known->rank;
    device->index = known->index;
    device->name = catalog_text(catalog, known->name);
    glance->card_uuid = device->uuid = catalog_text(catalog, known->uuid);
    device->card.gpu = host_gpus_find(gpus, bare_uuid(device->uuid));
    VEC_EACH (gpu, gpus)
        if (device->card.gpu && !gpu->is_instance && gpu->index == device->card.gpu->index)
            glance->card_uuid = gpu->uuid;
}

/* 0 if none has a stream there. */
static uint32_t process_on(const struct catalog *catalog, const struct ledger *ledger) {
    uint32_t process = ledger->process;
    for (size_t i = catalog->streams.count; !process && i--;)
        if (catalog->streams.items[i].device == ledger->device)
            process = catalog->streams.items[i].process;
    return process;
}

void glance_take(struct host_glance *host, struct analysis *analysis) {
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
        struct glance *glance = VEC_LAST(&host->devices);
        identify(glance, catalog, &host->gpus, ledger->device);
        glance->device.is_estimated = ledger->estimated_from != 0;
        measure(glance, analysis, ledger);
        if (!glance->device.has_steps && glance->device.whole.window_ns < STEPLESS_MIN)
            drop_figures(glance, GLANCE_WORKING);
        uint32_t thread =
            ledger->last_thread ? ledger->last_thread : analysis->blame.main_threads.items[process];
        judge(glance, &(struct subject){analysis, ledger, process, thread});
    }
    host->title = catalog_text(catalog, catalog->processes.items[titled].title);
}

void job_glance_free(job_glance *job) {
    VEC_EACH (host, job) {
        VEC_FREE(&host->gpus);
        VEC_FREE(&host->devices);
    }
    VEC_FREE(job);
}
