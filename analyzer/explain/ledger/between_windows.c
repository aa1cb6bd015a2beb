#include "explain/ledger/between_windows.h"

#include "explain/ledger/by_time.h"

#define SCALING_PERIOD (500 * MILLISECOND)
/* The job's last step may come before a pause this long. */
#define LONG_PAUSE (100 * MILLISECOND)
/* Launches by which a process has moved on to another device. */
#define LAUNCHES_ELSEWHERE_MAX 100
/* After so many bursts from lines that no window has seen, the job is in no known phase. */
#define STRANGE_BURSTS_MAX 20U
#define TRAINING_LAPSE_MIN (4 * TICK_MAX)

bool between_has_counted(const struct ledger *ledger, const struct work *work) {
    const struct timeline *timeline = ledger->blame->timeline;
    return timeline->has_bursts &&
           timeline_between_windows(timeline,
                                    timeline->catalog->streams.items[work->stream].process,
                                    work->submission.thread ? work->submission.end : work->start);
}

void between_begin(struct ledger *ledger, int64_t time) {
    const struct timeline *timeline = ledger->blame->timeline;
    struct steps *steps = &ledger->steps;
    steps->unit = watch_shows_pauses(ledger) ? UNIT_HOOKED : UNIT_WORK;
    steps_break(steps);
    ledger->untraced =
        (struct untraced){.is_open = timeline->has_bursts && steps->phases.visits.roles &&
                                     timeline_between_windows(timeline, ledger->process, time),
                          .shut_at = time,
                          .shut_until = time,
                          .launches_elsewhere = watch_launches_elsewhere(ledger),
                          .next_burst = ledger->untraced.next_burst,
                          .phase = steps->phases.loop_phase,
                          .trained_at = steps->phases.loop_phase ? 0 : time,
                          .present_until = ledger->last_submission};
    if (steps->unit == UNIT_WORK) {
        struct loop_thread loop = watch_loop(ledger);
        absences_learn_usual(&loop, ledger->watch.usual_until, ledger->watch.last_kernel);
        watch_add_lag(ledger, ledger->last_submission);
    }
    ledger->is_scaled_by_time |= ledger->untraced.is_open && steps->unit == UNIT_WORK;
    if (ledger->untraced.is_open && steps->unit == UNIT_HOOKED)
        ledger->edge_ns = 0;
}

/* The phase changed at some point in the last burst. */
static void scale_to_middle_of_burst(struct ledger *ledger) {
    const struct untraced *untraced = &ledger->untraced;
    untraced_scale_all_but(ledger,
                           MIN((untraced->last.end - untraced->last.start) / 2, untraced->ns),
                           MIN(untraced->last.launches / 2, untraced->launches));
}

/* A thread with no frames is autograd's. A line that serves two phases is training's only while
 * lines that serve nothing else keep coming. */
static uint8_t find_phase(struct ledger *ledger, const struct burst *burst) {
    struct untraced *untraced = &ledger->untraced;
    if (!burst->stack && !blame_is_frameless(ledger->blame, burst->thread))
        return untraced->phase;
    unsigned phases = blame_is_frameless(ledger->blame, burst->thread)
                          ? 1U << PHASE_TRAINING
                          : phase_books_recall(&ledger->steps.phases, burst->stack);
    untraced->strange_bursts = phases ? 0 : untraced->strange_bursts + 1;
    if (!phases)
        return untraced->strange_bursts > STRANGE_BURSTS_MAX ? NO_PHASE : untraced->phase;
    unsigned others = phases & ~(1U << PHASE_TRAINING);
    untraced->trained_at = others ? untraced->trained_at : burst->start;
    bool has_lapsed =
        others == phases || burst->start - untraced->trained_at >
                                TRAINING_LAPSE_MIN + 2 * steps_usual_ns(&ledger->steps);
    return others >> untraced->phase & 1 ? untraced->phase
           : others && has_lapsed        ? (uint8_t)__builtin_ctz(others)
                                         : PHASE_TRAINING;
}

static void pass_burst(struct ledger *ledger, const struct burst *burst) {
    struct untraced *untraced = &ledger->untraced;
    int64_t pause = burst->start - ledger->watch.last_launch;
    bool is_held = ledger->gap_booked_until > ledger->booked_until;
    if (pause >= PAUSE_MIN && !is_held)
        untraced_cover_drain(ledger, untraced_find_drain(ledger, burst->start));
    uint8_t phase = find_phase(ledger, burst);
    if (phase != untraced->phase && pause < PAUSE_MIN)
        scale_to_middle_of_burst(ledger);
    else if (phase != untraced->phase || pause >= LONG_PAUSE || untraced->ns >= SCALING_PERIOD)
        untraced_scale(ledger);
    untraced->phase = phase;
    if (is_held || (pause >= PAUSE_MIN && ledger->booked_until < burst->start))
        untraced_book_pause(ledger, burst->thread, MAX(burst->start, books_first_open(ledger)));
    untraced_cover(ledger, burst->start);
    if (burst->launches && phase != NO_PHASE)
        phase_books_pass(&ledger->steps.phases, phase, &ledger->steps.totals);
    untraced_cover(ledger, burst->end);
    untraced->launches += burst->launches;
    untraced->last = *burst;
    ledger->watch.last_launch = MAX(ledger->watch.last_launch, burst->end);
    ledger->last_submission = MAX(ledger->last_submission, burst->start);
    ledger->blame->threads.items[burst->thread].reviewed_until = burst->start;
    if (!blame_is_frameless(ledger->blame, burst->thread))
        ledger->last_thread = burst->thread;
}

static void pass_bursts(struct ledger *ledger, int64_t until) {
    const struct timeline *timeline = ledger->blame->timeline;
    struct untraced *untraced = &ledger->untraced;
    for (size_t i = VEC_SEARCH(burst, &timeline->bursts, burst->start >= untraced->next_burst);
         i < timeline->bursts.count && timeline->bursts.items[i].start < until; i++)
        if (timeline->catalog->threads.items[timeline->bursts.items[i].thread].process ==
            ledger->process)
            pass_burst(ledger, &timeline->bursts.items[i]);
    untraced->next_burst = MAX(untraced->next_burst, until);
}

bool between_forgets(struct ledger *ledger, int64_t time) {
    struct untraced *untraced = &ledger->untraced;
    if (!untraced->is_open || ledger->steps.unit == UNIT_HOOKED || untraced->is_paused)
        return false;
    ledger->gap_booked_until = untraced->present_until = MAX(untraced->present_until, time);
    return true;
}

bool between_pass(struct ledger *ledger, int64_t time) {
    struct untraced *untraced = &ledger->untraced;
    int64_t elsewhere = watch_launches_elsewhere(ledger) - untraced->launches_elsewhere;
    if (untraced->is_open && ledger->steps.unit == UNIT_HOOKED &&
        elsewhere > LAUNCHES_ELSEWHERE_MAX) {
        untraced_scale(ledger);
        untraced->is_open = false;
    } else if (untraced->is_open && ledger->steps.unit == UNIT_HOOKED) {
        pass_bursts(ledger, time);
        /* Nothing is known of what a pause held while the job was hidden for another reason. */
        if (untraced_is_hidden_otherwise(ledger, ledger->booked_until, time))
            books_leave_out_gap(ledger, time);
    } else if (untraced->is_open) {
        untraced->is_open = by_time_pass(ledger, time);
    }
    return untraced->is_open;
}

void between_end(struct ledger *ledger, const struct work *work) {
    int64_t launched = work->submission.thread ? work->submission.start : work->start;
    ledger->watch.usual_until = ledger->watch.last_kernel = launched;
    if (!between_pass(ledger, launched))
        return;
    uint32_t thread = work->submission.thread ? work->submission.thread : ledger->last_thread;
    if (ledger->steps.unit == UNIT_HOOKED)
        pass_burst(ledger, &(struct burst){launched, launched, thread, work->submission.stack, 0});
    by_time_end_absence(ledger, ledger->untraced.absence, launched);
    if (ledger->steps.unit == UNIT_HOOKED || by_time_can_scale(ledger, launched, launched)) {
        untraced_cover(ledger, work->start);
        untraced_scale(ledger);
    }
    ledger->untraced.is_open = false;
}

/* A last save ends with no launch, but its copies show how far it went. */
static void book_last_copies(struct ledger *ledger, int64_t until) {
    const struct lane *lane = lane_of(ledger->blame, ledger->last_thread);
    size_t count = lane_first_call(lane, until);
    while (count && lane->calls.items[count - 1].kind != CALL_COPY)
        count--;
    int64_t end = count ? lane->calls.items[count - 1].end : 0;
    if (end > books_first_open(ledger))
        pass_burst(ledger, &(struct burst){end, end, ledger->last_thread, 0, 0});
}

void between_finish(struct ledger *ledger, int64_t time, int64_t metered_until) {
    if (!ledger->untraced.is_open)
        return;
    struct absence absence = ledger->untraced.absence;
    if (ledger->steps.unit == UNIT_WORK && !ledger->untraced.is_paused)
        untraced_cover(
            ledger,
            MIN(metered_until, absence.end - absence.start >= ABSENCE_MIN ? absence.start : time));
    untraced_scale(ledger);
    if (ledger->steps.unit == UNIT_HOOKED && !ledger->blame->timeline->closes_at) {
        book_last_copies(ledger, time);
        untraced_scale(ledger);
    }
}
