#include "explain/analysis.h"

#include "explain/capture.h"
#include "explain/summary.h"

/* Records of calls can trail the watermark: CUPTI writes one only when the call returns. */
#define WATERMARK_MARGIN SECOND
#define BATCH_EVENTS (1U << 16)
#define HELD_EVENTS_MAX (1U << 21)
/* Work still queued when a job exits has no record, and a queue holds about this much. */
#define QUEUE_DEPTH 1024U

struct analysis *analysis_create(const struct analysis_observer *observer) {
    struct analysis *analysis = allocate(sizeof *analysis);
    catalog_init(&analysis->catalog);
    if (observer)
        analysis->observer = *observer;
    analysis->timeline.catalog = &analysis->catalog;
    analysis->traits.catalog = &analysis->catalog;
    analysis->uses.catalog = &analysis->catalog;
    analysis->habits.traits = &analysis->traits;
    analysis->blame = (struct blame){.timeline = &analysis->timeline,
                                     .traits = &analysis->traits,
                                     .uses = &analysis->uses,
                                     .accounts = &analysis->accounts};
    analysis->advance_at = analysis->batch_events = BATCH_EVENTS;
    analysis->held_events_max = HELD_EVENTS_MAX;
    return analysis;
}

static struct ledger *ledger_of(struct analysis *analysis, uint32_t device) {
    while (analysis->ledgers.count <= device)
        VEC_PUSH(&analysis->ledgers, (struct ledger){.blame = &analysis->blame,
                                                     .device = (uint32_t)analysis->ledgers.count,
                                                     .observe = analysis->observer.idle,
                                                     .context = analysis->observer.context});
    return &analysis->ledgers.items[device];
}

/* Returns the time from which the device still needs the host's events. */
static int64_t book_ready_work(struct analysis *analysis, uint32_t device, int64_t until,
                               bool short_of_memory) {
    const struct device_queue *queue = &analysis->timeline.queues.items[device];
    struct ledger *ledger = ledger_of(analysis, device);
    for (size_t i = 0; i < queue->ready; i++) {
        const struct work *work = &queue->work.items[i];
        bool next_is_known = i + 1 < queue->work.count && work[1].submission.thread;
        ledger_add(ledger, work, next_is_known ? work + 1 : NULL);
        if (analysis->observer.work)
            analysis->observer.work(analysis->observer.context, work);
    }
    if (queue->ready < queue->work.count)
        until = MIN(until, queue->work.items[queue->ready].start);
    if (!short_of_memory)
        return MIN(until, ledger_needs_from(ledger));
    ledger_hold(ledger, until);
    return until;
}

static void advance(struct analysis *analysis, int64_t until, bool last) {
    struct timeline *timeline = &analysis->timeline;
    bool short_of_memory = !last && timeline->held >= analysis->held_events_max;
    traits_update(&analysis->traits);
    blame_update(&analysis->blame);
    timeline_settle(timeline, until, last);
    int64_t needed_from = until;
    for (uint32_t device = 0; device < timeline->queues.count; device++) {
        int64_t needs = book_ready_work(analysis, device, until, short_of_memory);
        needed_from = MIN(needed_from, needs);
    }
    timeline_retire(timeline, last ? END_OF_TIME : needed_from, analysis->observer.lane,
                    analysis->observer.context);
    /* Each advance passes over all that is held, so they grow rarer as that grows. */
    analysis->advance_at = timeline->held + MAX(analysis->batch_events, timeline->held / 2);
}

static void note_stack(struct analysis *analysis, uint32_t thread, uint32_t stack) {
    const struct catalog *catalog = &analysis->catalog;
    if (stack && !catalog->frames.items[catalog->stacks.items[stack].frame].module)
        blame_note_python(&analysis->blame, thread);
}

static void observe_call(struct analysis *analysis, const struct call *call) {
    if (call->kind == CALL_LOST) {
        analysis->lost_events += call->count;
        return;
    }
    analysis->events += call->count;
    note_stack(analysis, call->thread, call->stack);
    habits_observe(&analysis->habits, call, io_use_observe(&analysis->uses, call));
    if (call->kind == CALL_LAUNCH) {
        analysis->launches++;
        habits_observe_launches(&analysis->habits, call->stack, 1);
    }
}

/* If the watermark is stuck, the older half of what is held has to be taken as complete. */
static void relieve_memory(struct analysis *analysis) {
    const struct timeline *timeline = &analysis->timeline;
    int64_t oldest = MAX(timeline->settled_until, catalog_job_start(&analysis->catalog, 0));
    int64_t halfway = oldest + (timeline->latest - oldest) / 2;
    advance(analysis, MAX(analysis->watermark - WATERMARK_MARGIN, halfway), false);
}

void analysis_add(void *context, const struct event *event) {
    struct analysis *analysis = context;
    if (event->type == EVENT_CALL)
        observe_call(analysis, &event->call);
    else if (event->type == EVENT_SAMPLE)
        note_stack(analysis, event->sample.thread, event->sample.stack);
    analysis->events += event->type == EVENT_WORK || event->type == EVENT_SAMPLE;
    timeline_add(&analysis->timeline, event);
    if (event->type == EVENT_WATERMARK)
        analysis->watermark = event->watermark;
    if (analysis->timeline.held < analysis->advance_at)
        return;
    if (event->type == EVENT_WATERMARK)
        advance(analysis, analysis->watermark - WATERMARK_MARGIN, false);
    else if (analysis->timeline.held >= 2 * analysis->held_events_max)
        relieve_memory(analysis);
}

void analysis_finish(struct analysis *analysis, bool input_is_whole) {
    advance(analysis, input_is_whole ? END_OF_TIME : analysis->watermark, true);
    VEC_EACH (ledger, &analysis->ledgers)
        ledger_close(ledger);
}

/* Where launches bypass the hooks, samples taken inside CUDA calls show which code makes them. */
static void observe_sampled_launches(struct analysis *analysis, const totals *amounts) {
    const struct account *accounts = analysis->accounts.list.items;
    for (size_t id = 0; id < amounts->count; id++) {
        if (accounts[id].role != ROLE_SAMPLE)
            continue;
        uint8_t activity = accounts[accounts[id].pool].activity;
        if (activity == CALL_LAUNCH || activity == CALL_SYNC)
            habits_observe_launches(&analysis->habits, accounts[id].stack,
                                    amounts->items[id].count);
    }
}

/* Each period's samples explain only its own time, so that the whole is the sum of its parts. */
static void add_period(const struct analysis *analysis, const totals *earlier, const totals *later,
                       struct device_report *device, struct period_summary *part) {
    totals amounts = {0};
    share_list shares = {0};
    totals_between(&amounts, earlier, later);
    classify_totals(&analysis->habits, &analysis->accounts, &amounts, &shares);
    struct classified classified = {&analysis->traits, &analysis->accounts, &shares};
    summary_add(&device->whole, &classified);
    if (part)
        summary_add(part, &classified);
    if (part == &device->steady || !device->has_steps)
        summary_gather_evidence(device, &classified);
    VEC_FREE(&amounts);
    VEC_FREE(&shares);
}

static void report_device(const struct analysis *analysis, const struct ledger *ledger,
                          const struct steady_state *steady, struct report *report) {
    const struct catalog *catalog = &analysis->catalog;
    const struct device *known = &catalog->devices.items[ledger->device];
    struct device_report device = {.rank = known->rank,
                                   .index = known->index,
                                   .name = catalog_text(catalog, known->name),
                                   .uuid = catalog_text(catalog, known->uuid),
                                   .has_steps = steady != NULL};
    const totals nothing = {0};
    if (steady) {
        int64_t job_start = catalog_job_start(catalog, 0);
        device.basis = steady->anchor.basis;
        device.steps = steady->boundaries - 1;
        device.startup_ns = steady->start - (job_start ? MIN(job_start, ledger->window_start)
                                                       : ledger->window_start);
        add_period(analysis, &nothing, &steady->at_start, &device, NULL);
        add_period(analysis, &steady->at_start, &steady->at_end, &device, &device.steady);
        add_period(analysis, &steady->at_end, &ledger->steps.totals, &device, &device.teardown);
    } else {
        add_period(analysis, &nothing, &ledger->steps.totals, &device, NULL);
    }
    const struct period_summary *period = report_period(&device);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct site *site = &device.evidence[cause].sites[0].site;
        if (site->file && !site->line && period->causes[cause] * 2 > period->idle_ns)
            report_note(report, (struct note){.kind = NOTE_NO_LINES});
    }
    VEC_PUSH(&report->devices, device);
}

void analysis_report(struct analysis *analysis, bool input_is_whole, struct report *report) {
    VEC(const struct steady_state *) steady = {0};
    uint64_t steps = 0;
    VEC_EACH (ledger, &analysis->ledgers) {
        const struct steady_state *state = steps_finish(&ledger->steps);
        VEC_PUSH(&steady, state);
        steps = MAX(steps, state ? state->boundaries : 0);
        observe_sampled_launches(analysis, &ledger->steps.totals);
    }
    habits_conclude(&analysis->habits, steps);
    size_t first_device = report->devices.count;
    for (size_t i = 0; i < steady.count; i++)
        if (analysis->ledgers.items[i].started)
            report_device(analysis, &analysis->ledgers.items[i], steady.items[i], report);
    VEC_FREE(&steady);

    report->events += analysis->events;
    report->lost_events += analysis->lost_events;
    report->may_have_missed_work |= analysis->launches > 0;
    bool traced_throughout = capture_assess(report, &analysis->catalog, input_is_whole);
    report->may_have_missed_work |= report->lost_events > 0;
    uint64_t orphans = analysis->timeline.orphan_count;
    bool left_holes =
        traced_throughout && (first_device == report->devices.count || orphans > QUEUE_DEPTH);
    for (size_t i = first_device; i < report->devices.count; i++)
        left_holes |= report->devices.items[i].whole.hole_ns > 0;
    if (orphans && left_holes)
        report_note(report, (struct note){.kind = NOTE_ORPHANS, .number = orphans});
}

void analysis_shares(const struct analysis *analysis, uint32_t device, share_list *shares) {
    if (device < analysis->ledgers.count)
        classify_totals(&analysis->habits, &analysis->accounts,
                        &analysis->ledgers.items[device].steps.totals, shares);
}

void analysis_free(struct analysis *analysis) {
    VEC_EACH (ledger, &analysis->ledgers)
        ledger_free(ledger);
    VEC_FREE(&analysis->ledgers);
    blame_free(&analysis->blame);
    accounts_free(&analysis->accounts);
    habits_free(&analysis->habits);
    io_uses_free(&analysis->uses);
    traits_free(&analysis->traits);
    timeline_free(&analysis->timeline);
    catalog_free(&analysis->catalog);
    free(analysis);
}
