#include "explain/ledger/between_windows.h"

#include "explain/ledger/own_delay.h"
#include "explain/ledger/step_scaling.h"

/* Longer than the collector's tick, so that every pause ends a burst. */
#define PAUSE_MIN (TICK_MAX + 4 * MILLISECOND)
#define SCALING_PERIOD (500 * MILLISECOND)
/* The job's last step may come before a pause this long. */
#define LONG_PAUSE (100 * MILLISECOND)
#define STRAY_AFTER MILLISECOND
#define STRAY_SHARE_MAX 0.02
#define OWN_LAUNCHES_SHARE_MIN 0.9
/* Launches by which a process has moved on to another device. */
#define LAUNCHES_ELSEWHERE_MAX 100
#define SEEN_IDLE_MAX SECOND
/* After so many bursts from lines that no window has seen, the job is in no known phase. */
#define STRANGE_BURSTS_MAX 20U
#define HABITUAL_PAUSES 3U
/* NVML may round less work than this part of the time down to none. */
#define METERED_DIVISOR 20
#define NO_PHASE LOOP_PHASES
#define TRAINING_LAPSE_MIN (4 * TICK_MAX)

/* Bursts do not say which of a process's devices they are for. */
static bool hooks_show_pauses(const struct ledger *ledger) {
    const struct launch_watch *watch = &ledger->watch;
    return watch->hooked && (double)watch->strays <= STRAY_SHARE_MAX * (double)watch->kernels &&
           (double)watch->hooked >=
               OWN_LAUNCHES_SHARE_MIN *
                   (double)ledger->blame->hooked_launches.items[ledger->process];
}

static int64_t usual_lag(const struct launch_watch *watch) {
    return watch->lag_count ? period_median(watch->lags, MIN(watch->lag_count, LAGS_KEPT)) : 0;
}

/* With the work that ran during it, such as a save's copies. */
static void mark_pause(struct steps *steps, enum unit unit) {
    struct marker *markers = steps->markers.items;
    for (size_t i = steps->markers.count; i--;) {
        markers[i].ends_pause = true;
        const struct marker *before = &markers[i ? i - 1 : 0];
        if (before->ends_pause ||
            (unit == UNIT_HOOKED ? before->is_hooked : !before->is_download && !before->is_upload))
            break;
    }
}

static void add_lag(struct ledger *ledger, int64_t last_launch) {
    struct launch_watch *watch = &ledger->watch;
    watch->lags[watch->lag_count++ % LAGS_KEPT] = MAX(ledger->busy_until - last_launch, 0);
}

static struct loop_thread loop_of(struct ledger *ledger) {
    const struct blame *blame = ledger->blame;
    uint32_t thread =
        ledger->last_thread ? ledger->last_thread : blame->main_threads.items[ledger->process];
    return (struct loop_thread){blame->timeline, blame->roles, &ledger->watch.usual, thread,
                                ledger->device, ledger->watch.shows_on_meter};
}

static bool find_pause(struct ledger *ledger, int64_t from, int64_t to, uint32_t *line) {
    struct loop_thread loop = loop_of(ledger);
    for (struct absence absence = {.next = from}; absence.next;) {
        absence = absences_next(&loop, absence.next, to);
        *line = absence.line;
        if (absence_looks_idle(&loop, absence))
            return true;
    }
    return false;
}

/* A gap is left out of the usual mix only if it would be found between windows too. Samples miss
 * brief work between pauses, so one that keeps coming after such work is a part of the step. */
static void watch_lines(struct ledger *ledger, const struct work *work) {
    struct launch_watch *watch = &ledger->watch;
    struct loop_thread loop = loop_of(ledger);
    int64_t launched = work->submission.start;
    int64_t last = watch->last_kernel;
    watch->last_kernel = MAX(last, launched);
    watch->usual_until = watch->usual_until ? watch->usual_until : launched;
    watch->work_ns = MIN(watch->work_ns + (work->end - work->start), END_OF_TIME);
    if (launched - watch->usual_until < ABSENCE_MIN)
        return;
    absences_learn_usual(&loop, watch->usual_until, last);
    bool is_long = launched - last >= ABSENCE_MIN;
    uint32_t line = 0;
    bool is_pause = is_long && launched - ledger->computes_until >= ABSENCE_MIN / 2 &&
 find_pause(ledger, last, launched, &line);
    if (is_pause) {
        bool is_in_row = line == watch->pause_line && last - watch->calm_since < ABSENCE_MIN;
        watch->pauses_in_row = is_in_row ? watch->pauses_in_row + 1 : 1;
        watch->pause_line = line;
        watch->calm_since = launched;
    }
    if (is_pause && watch->pauses_in_row < HABITUAL_PAUSES) {
        mark_pause(&ledger->steps, UNIT_WORK);
    } else {
        absences_learn_usual(&loop, last, launched);
        watch->shows_on_meter =
            !is_long && watch->work_ns >= (launched - watch->usual_until) / METERED_DIVISOR;
    }
    watch->usual_until = launched;
    watch->work_ns = 0;
}

void between_count(struct ledger *ledger, const struct work *work, size_t count) {
    const struct stream *streams = ledger->blame->timeline->catalog->streams.items;
    for (size_t i = 0; i < count; i++) {
        bool is_hooked = work[i].flags & WORK_HOOKED;
        ledger->watch.hooked += is_hooked;
        ledger->blame->hooked_launches.items[streams[work[i].stream].process] += is_hooked;
    }
}

static int64_t launches_elsewhere(const struct ledger *ledger) {
    return (int64_t)(ledger->blame->hooked_launches.items[ledger->process] - ledger->watch.hooked);
}

/* Libraries launch past the hooks, so a few kernels may come just before the end of a pause. */
void between_watch(struct ledger *ledger, const struct work *work) {
    struct launch_watch *watch = &ledger->watch;
    bool is_late = work->submission.start - watch->last_launch >= PAUSE_MIN;
    if (is_late && watch->last_launch && watch->resumed_at <= watch->last_launch &&
        !is_transfer(work->kind)) {
        watch->resumed_at = work->submission.start;
        add_lag(ledger, watch->last_launch);
    }
    if (work->submission.thread && !is_transfer(work->kind) && !hooks_show_pauses(ledger))
        watch_lines(ledger, work);
    watch->kernels += work->kind == WORK_KERNEL;
    if (!(work->flags & WORK_HOOKED)) {
        watch->strays += is_late && work->kind == WORK_KERNEL &&
                         work->submission.start - watch->resumed_at > STRAY_AFTER;
        return;
    }
    if (is_late && watch->last_launch && hooks_show_pauses(ledger))
        mark_pause(&ledger->steps, UNIT_HOOKED);
    watch->last_launch = MAX(watch->last_launch, work->submission.end);
}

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
    steps->unit = hooks_show_pauses(ledger) ? UNIT_HOOKED : UNIT_WORK;
    steps_break(steps);
    ledger->untraced =
        (struct untraced){.is_open = timeline->has_bursts && steps->phases.visits.roles &&
                                     timeline_between_windows(timeline, ledger->process, time),
                          .shut_at = time,
                          .shut_until = time,
                          .launches_elsewhere = launches_elsewhere(ledger),
                          .next_burst = ledger->untraced.next_burst,
                          .phase = steps->phases.loop_phase,
                          .trained_at = steps->phases.loop_phase ? 0 : time,
                          .present_until = ledger->last_submission};
    if (steps->unit == UNIT_WORK) {
        struct loop_thread loop = loop_of(ledger);
        absences_learn_usual(&loop, ledger->watch.usual_until, ledger->watch.last_kernel);
        add_lag(ledger, ledger->last_submission);
    }
    ledger->is_scaled_by_time |= ledger->untraced.is_open && steps->unit == UNIT_WORK;
    if (ledger->untraced.is_open && steps->unit == UNIT_HOOKED)
        ledger->edge_ns = 0;
}

static void scale_all_but(struct ledger *ledger, int64_t ns, uint64_t launches) {
    struct untraced *untraced = &ledger->untraced;
    if (!steps_scale(&ledger->steps, untraced->phase, untraced->launches - launches,
                     untraced->ns - ns, ledger->booked_until - ns))
        ledger->unseen_ns += untraced->ns - ns;
    untraced->ns = ns;
    untraced->launches = launches;
}

static void scale(struct ledger *ledger) {
    scale_all_but(ledger, 0, 0);
}

/* The phase changed at some point in the last burst. */
static void scale_to_middle_of_burst(struct ledger *ledger) {
    const struct untraced *untraced = &ledger->untraced;
    scale_all_but(ledger, MIN((untraced->last.end - untraced->last.start) / 2, untraced->ns),
                  MIN(untraced->last.launches / 2, untraced->launches));
}

/* A save that is too brief to be a pause is counted all the same. */
static void count_brief_save(struct ledger *ledger, int64_t until) {
    const struct lane *lane = lane_of(ledger->blame, ledger->last_thread);
    for (size_t i = lane_first_call(lane, ledger->booked_until);
         i < lane->calls.count && lane->calls.items[i].end <= until; i++)
        if (lane->calls.items[i].kind == CALL_WRITE &&
            io_use_in_lane(ledger->blame->uses, lane, i) == USE_WRITE_STATE)
            phase_books_pass(&ledger->steps.phases, PHASE_CHECKPOINT, &ledger->steps.totals);
}

/* Takes the time up to `until` for the device's usual mix of work and brief gaps. */
static void cover(struct ledger *ledger, int64_t until) {
    if (until <= ledger->booked_until)
        return;
    count_brief_save(ledger, until);
    ledger->untraced.ns += until - ledger->booked_until;
    ledger->booked_until = until;
    ledger->busy_until = MAX(ledger->busy_until, until);
    ledger->computes_until = MAX(ledger->computes_until, until);
}

/* Where the queue has never been deep, and no other rank can hold it up, a long launch is loading
 * its kernel. */
static bool waits_for_device(const struct ledger *ledger, const struct call *call) {
    bool may_be_full = ledger->collectives.count || usual_lag(&ledger->watch) >= PAUSE_MIN;
    return call->kind == CALL_SYNC || (call->kind == CALL_LAUNCH && may_be_full) ||
           (call->work_kind == WORK_DOWNLOAD && call->bytes <= SMALL_COPY_BYTES);
}

/* When the GPU ran out of work in a pause: as the host's first wait for it shows, or else as long
 * after the last launch as in windows. */
static int64_t find_drain(const struct ledger *ledger, int64_t until) {
    int64_t from = ledger->watch.last_launch;
    int64_t usual = MIN(from + usual_lag(&ledger->watch), until);
    int64_t drained = 0;
    /* NVML alone may be showing another process's work. */
    bool may_be_idle = timeline_may_be_idle(ledger->blame->timeline, ledger->device, from, until);
    int64_t first_wait_by = may_be_idle ? usual + PAUSE_MIN : until;
    const struct lane *lane = lane_of(ledger->blame, ledger->last_thread);
    for (size_t i = lane_first_call(lane, from); i < lane->calls.count; i++) {
        const struct call *call = &lane->calls.items[i];
        if (call->start >= MIN(drained ? drained + MILLISECOND : first_wait_by, until))
            break;
        if (waits_for_device(ledger, call) && call->end - call->start >= BLOCKED_CALL)
            drained = call->end;
    }
    return MIN(drained ? drained : usual, until);
}

static uint8_t known_phase(const struct ledger *ledger) {
    return ledger->untraced.phase == NO_PHASE ? PHASE_OTHER : ledger->untraced.phase;
}

/* The usual mix has no wait that is far longer than a step. Between ranks, that is for another. */
static void cover_drain(struct ledger *ledger, int64_t drained) {
    int64_t usual = MAX(steps_usual_ns(&ledger->steps), usual_lag(&ledger->watch));
    cover(ledger, MIN(drained, ledger->watch.last_launch + PAUSE_MIN + 2 * usual));
    if (drained <= ledger->booked_until)
        return;
    struct account busy = {.role = ROLE_BUSY,
                           .flags = ledger->collectives.count ? ACCOUNT_COLLECTIVE : 0};
    charge_set_add(&ledger->idle, accounts_find(ledger->blame->accounts, &busy),
                   (struct amount){.ns = drained - ledger->booked_until});
    steps_charge_pause(&ledger->steps, &ledger->idle, known_phase(ledger));
    ledger->booked_until = ledger->busy_until = ledger->computes_until = drained;
}

static bool is_hidden_otherwise(const struct ledger *ledger, int64_t from, int64_t to) {
    VEC_EACH (unseen, &ledger->blame->timeline->unseen)
        if (unseen->reason != UNSEEN_BETWEEN_WINDOWS && unseen->start <= to &&
            unseen->end >= from && (!unseen->process || unseen->process == ledger->process))
            return true;
    return false;
}

static void book_pause(struct ledger *ledger, uint32_t thread, int64_t until) {
    int64_t from = books_first_open(ledger);
    if (is_hidden_otherwise(ledger, ledger->booked_until, until) ||
        books_begins_cell(ledger, &(struct submission){until, until, thread, 0})) {
        books_leave_out_gap(ledger, until);
        return;
    }
    ledger->gap.set = &ledger->idle;
    ledger->gap.is_long = true;
    const struct lane *lane = lane_of(ledger->blame, thread);
    const struct call *last = lane_call_before(lane, lane_first_call(lane, until));
    size_t before = lane_first_call(lane, last->start);
    ledger->gap.ends_with_upload =
        last->end > from && (last->work_kind == WORK_UPLOAD ||
                             lane_call_before(lane, before)->work_kind == WORK_UPLOAD);
    blame_thread(ledger->blame, &ledger->gap, thread, from, until);
    if (until - ledger->booked_until >= LONG_GAP_MIN)
        long_gaps_add(&ledger->long_gaps, ledger->booked_until, until, &ledger->idle);
    books_end_gap(ledger, until);
    steps_charge_pause(&ledger->steps, &ledger->idle, known_phase(ledger));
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
        cover_drain(ledger, find_drain(ledger, burst->start));
    uint8_t phase = find_phase(ledger, burst);
    if (phase != untraced->phase && pause < PAUSE_MIN)
        scale_to_middle_of_burst(ledger);
    else if (phase != untraced->phase || pause >= LONG_PAUSE || untraced->ns >= SCALING_PERIOD)
        scale(ledger);
    untraced->phase = phase;
    if (is_held || (pause >= PAUSE_MIN && ledger->booked_until < burst->start))
        book_pause(ledger, burst->thread, MAX(burst->start, books_first_open(ledger)));
    cover(ledger, burst->start);
    if (burst->launches && phase != NO_PHASE)
        phase_books_pass(&ledger->steps.phases, phase, &ledger->steps.totals);
    cover(ledger, burst->end);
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

/* Time alone says nothing of a stretch beside which the device was seen to stand idle. */
static bool can_scale_by_time(struct ledger *ledger, int64_t heard_until, int64_t until) {
    struct untraced *untraced = &ledger->untraced;
    VEC_EACH (unseen, &ledger->blame->timeline->unseen)
        if (unseen->process == ledger->process && unseen->start == untraced->shut_at)
            untraced->shut_until = unseen->end;
    return MAX(MIN(untraced->shut_at, heard_until) - ledger->booked_until,
               heard_until - MAX(untraced->shut_until, ledger->booked_until)) <
               SEEN_IDLE_MAX + steps_usual_ns(&ledger->steps) &&
           !is_hidden_otherwise(ledger, ledger->booked_until, until) &&
           !cells_rested(ledger->shells, ANY_SHELL, ledger->last_submission, until);
}

/* The books stop where the GPU ran dry, and the gap is open from there. */
static void begin_pause(struct ledger *ledger, struct absence absence) {
    struct untraced *untraced = &ledger->untraced;
    if (absence.start - ledger->booked_until >= ABSENCE_MIN)
        phase_books_pass(&ledger->steps.phases, untraced->phase, &ledger->steps.totals);
    ledger->watch.last_launch = absence.start;
    cover_drain(ledger, find_drain(ledger, absence.end));
    scale(ledger);
    ledger->gap_booked_until = ledger->booked_until;
    untraced->is_paused = true;
}

static void end_pause(struct ledger *ledger, int64_t time) {
    book_pause(ledger, loop_of(ledger).thread, MAX(time, books_first_open(ledger)));
    ledger->untraced.is_paused = false;
}

/* No window says what the device does while the loop is at other lines. */
static void end_absence(struct ledger *ledger, struct absence absence, int64_t time) {
    if (ledger->untraced.is_paused) {
        end_pause(ledger, time);
    } else if (absence.end - absence.start >= ABSENCE_MIN &&
               can_scale_by_time(ledger, absence.start, absence.start)) {
        cover(ledger, absence.start);
        scale(ledger);
        books_leave_out_gap(ledger, time);
    }
}

/* Returns whether the time that is in no pause can be scaled. */
static bool pass_absences(struct ledger *ledger, int64_t until) {
    struct untraced *untraced = &ledger->untraced;
    struct loop_thread loop = loop_of(ledger);
    struct absence absence;
    for (;;) {
        absence = absences_next(&loop, untraced->present_until, until);
        if (!untraced->is_paused && absence.end - absence.start >= ABSENCE_MIN &&
            absence_is_pause(&loop, absence, usual_lag(&ledger->watch)) &&
            can_scale_by_time(ledger, absence.start, absence.start))
            begin_pause(ledger, absence);
        if (!absence.next)
            break;
        end_absence(ledger, absence, absence.end);
        untraced->present_until = absence.next;
    }
    untraced->absence = absence;
    if (untraced->is_paused)
        return true;
    ledger->gap_booked_until = MAX(ledger->gap_booked_until, untraced->present_until);
    /* The thread may be in a call that is recorded only on return. */
    return can_scale_by_time(ledger, absence.end, until);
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
    int64_t elsewhere = launches_elsewhere(ledger) - untraced->launches_elsewhere;
    if (untraced->is_open && ledger->steps.unit == UNIT_HOOKED &&
        elsewhere > LAUNCHES_ELSEWHERE_MAX) {
        scale(ledger);
        untraced->is_open = false;
    } else if (untraced->is_open && ledger->steps.unit == UNIT_HOOKED) {
        pass_bursts(ledger, time);
        /* Nothing is known of what a pause held while the job was hidden for another reason. */
        if (is_hidden_otherwise(ledger, ledger->booked_until, time))
            books_leave_out_gap(ledger, time);
    } else if (untraced->is_open) {
        untraced->is_open = pass_absences(ledger, time);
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
    end_absence(ledger, ledger->untraced.absence, launched);
    if (ledger->steps.unit == UNIT_HOOKED || can_scale_by_time(ledger, launched, launched)) {
        cover(ledger, work->start);
        scale(ledger);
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
        cover(ledger, MIN(metered_until,
                          absence.end - absence.start >= ABSENCE_MIN ? absence.start : time));
    scale(ledger);
    if (ledger->steps.unit == UNIT_HOOKED && !ledger->blame->timeline->closes_at) {
        book_last_copies(ledger, time);
        scale(ledger);
    }
}
