#include "explain/ledger/launch_watch.h"

#define STRAY_AFTER MILLISECOND
#define STRAY_SHARE_MAX 0.02
#define OWN_LAUNCHES_SHARE_MIN 0.9
#define HABITUAL_PAUSES 3U
/* NVML may round less work than this part of the time down to none. */
#define METERED_DIVISOR 20

bool watch_shows_pauses(const struct ledger *ledger) {
    const struct launch_watch *watch = &ledger->watch;
    return watch->hooked && (double)watch->strays <= STRAY_SHARE_MAX * (double)watch->kernels &&
           (double)watch->hooked >=
               OWN_LAUNCHES_SHARE_MIN *
                   (double)ledger->blame->hooked_launches.items[ledger->process];
}

int64_t watch_usual_lag(const struct launch_watch *watch) {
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

void watch_add_lag(struct ledger *ledger, int64_t last_launch) {
    struct launch_watch *watch = &ledger->watch;
    watch->lags[watch->lag_count++ % LAGS_KEPT] = MAX(ledger->busy_until - last_launch, 0);
}

struct loop_thread watch_loop(struct ledger *ledger) {
    const struct blame *blame = ledger->blame;
    uint32_t thread =
        ledger->last_thread ? ledger->last_thread : blame->main_threads.items[ledger->process];
    return (struct loop_thread){blame->timeline, blame->roles,   &ledger->watch.usual,
                                thread,          ledger->device, ledger->watch.shows_on_meter};
}

static bool find_pause(const struct loop_thread *loop, int64_t from, int64_t to, uint32_t *line) {
    for (struct absence absence = {.next = from}; absence.next;) {
        absence = absences_next(loop, absence.next, to);
        *line = absence.line;
        if (absence_looks_idle(loop, absence))
            return true;
    }
    return false;
}

/* A gap is left out of the usual mix only if it would be found between windows too. Samples miss
 * brief work between pauses, so one that keeps coming after such work is a part of the step. */
static void watch_lines(struct ledger *ledger, const struct work *work) {
    struct launch_watch *watch = &ledger->watch;
    int64_t launched = work->submission.start;
    int64_t last = watch->last_kernel;
    watch->last_kernel = MAX(last, launched);
    watch->usual_until = watch->usual_until ? watch->usual_until : launched;
    watch->work_ns = MIN(watch->work_ns + (work->end - work->start), END_OF_TIME);
    if (launched - watch->usual_until < ABSENCE_MIN)
        return;
    struct loop_thread loop = watch_loop(ledger);
    absences_learn_usual(&loop, watch->usual_until, last);
    bool is_long = launched - last >= ABSENCE_MIN;
    uint32_t line = 0;
    bool is_pause = is_long && launched - ledger->computes_until >= ABSENCE_MIN / 2 &&
                    find_pause(&loop, last, launched, &line);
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

void watch_count(struct ledger *ledger, const struct work *work, size_t count) {
    const struct stream *streams = ledger->blame->timeline->catalog->streams.items;
    for (size_t i = 0; i < count; i++) {
        bool is_hooked = work[i].flags & WORK_HOOKED;
        ledger->watch.hooked += is_hooked;
        ledger->blame->hooked_launches.items[streams[work[i].stream].process] += is_hooked;
    }
}

int64_t watch_launches_elsewhere(const struct ledger *ledger) {
    return (int64_t)(ledger->blame->hooked_launches.items[ledger->process] - ledger->watch.hooked);
}

static bool is_saving(const struct ledger *ledger) {
    return ledger->steps.markers.count &&
           stack_roles_of(ledger->blame->roles, VEC_LAST(&ledger->steps.markers)->stack)->purpose ==
               CAUSE_CHECKPOINT;
}

/* Libraries launch past the hooks, so a few kernels may come just before the end of a pause. */
void watch_add(struct ledger *ledger, const struct work *work) {
    struct launch_watch *watch = &ledger->watch;
    bool is_late = work->submission.start - watch->last_launch >= PAUSE_MIN;
    if (is_late && watch->last_launch && watch->resumed_at <= watch->last_launch &&
        !is_transfer(work->kind)) {
        watch->resumed_at = work->submission.start;
        watch_add_lag(ledger, watch->last_launch);
    }
    /* A window may shut amid a save, so its copies cannot wait for a launch to mark them. */
    if (watch_shows_pauses(ledger)) {
        if (is_late && watch->last_launch)
            mark_pause(&ledger->steps, UNIT_HOOKED);
    } else if (work->submission.thread && !is_transfer(work->kind)) {
        watch_lines(ledger, work);
    } else if (work->submission.start - watch->last_kernel >= ABSENCE_MIN && is_saving(ledger)) {
        mark_pause(&ledger->steps, UNIT_WORK);
    }
    watch->kernels += work->kind == WORK_KERNEL;
    if (!(work->flags & WORK_HOOKED)) {
        watch->strays += is_late && work->kind == WORK_KERNEL &&
                         work->submission.start - watch->resumed_at > STRAY_AFTER;
        return;
    }
    watch->last_launch = MAX(watch->last_launch, work->submission.end);
}
