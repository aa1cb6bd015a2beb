#include "explain/code/absences.h"

/* A briefer call says nothing of how a thread spends its time. */
#define TELLING_CALL MILLISECOND
#define UNUSUAL_LENGTH 3
/* A reading may still show work that ended this long before it. */
#define METER_LAG (350 * MILLISECOND)

/* A call or a sample. */
struct sighting {
    int64_t start;
    int64_t end;
    uint32_t line;
    bool is_sample;
    bool launches;
    bool is_explained;
};

struct walk {
    const struct loop_thread *loop;
    const struct lane *lane;
    size_t call;
    size_t sample;
    int64_t to;
};

static struct walk start_walk(const struct loop_thread *loop, int64_t from, int64_t to) {
    const struct lane *lane = &loop->timeline->lanes.items[loop->thread];
    return (struct walk){loop, lane, lane_first_call(lane, from), lane_first_sample(lane, from + 1),
                         to};
}

/* A wait with no purpose may be for the GPU, or for another thread that launches. */
static bool walk_on(struct walk *walk, struct sighting *seen) {
    const struct lane *lane = walk->lane;
    struct call call = {.start = END_OF_TIME, .end = END_OF_TIME};
    if (walk->call < lane->calls.count)
        call = lane->calls.items[walk->call];
    bool is_sample =
        walk->sample < lane->samples.count && lane->samples.items[walk->sample].time < call.start;
    if (is_sample) {
        struct sample sample = lane->samples.items[walk->sample++];
        call = (struct call){.start = sample.time, .end = sample.time, .stack = sample.stack};
    }
    walk->call += !is_sample;
    const struct stack_roles *roles = stack_roles_of(walk->loop->roles, call.stack);
    bool is_own_doing =
        call.kind == CALL_SLEEP || (call_uses_descriptor(call.kind) && call.kind != CALL_POLL);
    *seen = (struct sighting){call.start,
                              call.end,
                              roles->site ? roles->site : roles->stand_in,
                              is_sample,
                              .launches = call.kind == CALL_LAUNCH,
                              .is_explained = roles->purpose || is_own_doing};
    return call.end <= walk->to && call.start < END_OF_TIME;
}

void absences_learn_usual(const struct loop_thread *loop, int64_t from, int64_t to) {
    struct walk walk = start_walk(loop, from, to);
    for (struct sighting seen; walk_on(&walk, &seen);) {
        VEC_EXTEND(loop->usual, (size_t)seen.line + 1);
        int64_t *longest = &loop->usual->items[seen.line];
        *longest = MAX(*longest, MAX(seen.end - seen.start, 1));
    }
}

static bool is_metered_idle(const struct loop_thread *loop, int64_t time) {
    const struct timeline *timeline = loop->timeline;
    VEC_EACH (reading, &timeline->readings)
        if (reading->device == loop->device && reading->start <= time && time < reading->end)
            return !reading->percent;
    return false;
}

static bool is_usual(const struct loop_thread *loop, const struct sighting *seen) {
    int64_t longest = seen->line < loop->usual->count ? loop->usual->items[seen->line] : 0;
    int64_t length = seen->end - seen->start;
    return longest && (length < ABSENCE_MIN || length / UNUSUAL_LENGTH < longest) &&
           !(seen->is_sample && loop->shows_on_meter && is_metered_idle(loop, seen->start));
}

/* An evaluation and the save that follows it are two absences. */
struct absence absences_next(const struct loop_thread *loop, int64_t from, int64_t to) {
    struct walk walk = start_walk(loop, from, to);
    struct absence absence = {.start = from, .end = from};
    struct sighting last = {0};
    for (struct sighting seen; !absence.next && walk_on(&walk, &seen);) {
        if (is_usual(loop, &seen)) {
            absence.next = MAX(seen.end, from + 1);
        } else if (!seen.is_sample && !seen.launches && seen.end - seen.start < TELLING_CALL) {
            continue;
        } else if (last.end && seen.line != last.line && seen.is_explained != last.is_explained) {
            absence.next = MAX(absence.end, from + 1);
        } else {
            if (!last.end && !seen.is_sample)
                absence.start = absence.end = MAX(seen.start, from);
            absence.line = last.end ? absence.line : seen.line;
            absence.launches |= seen.launches;
            absence.explained_ns += seen.is_explained ? MAX(seen.end - absence.end, 0) : 0;
            absence.end = MAX(absence.end, seen.end);
            last = seen;
        }
    }
    return absence;
}

/* Of the readings within a period: the time of those that are 0, or are not. */
static int64_t metered_time(const struct loop_thread *loop, int64_t from, int64_t to,
                            bool is_idle) {
    int64_t ns = 0;
    VEC_EACH (reading, &loop->timeline->readings)
        if (reading->device == loop->device && reading->start >= from && reading->end <= to &&
            !reading->percent == is_idle)
            ns = MIN(ns + (reading->end - reading->start), END_OF_TIME);
    return ns;
}

bool absence_looks_idle(const struct loop_thread *loop, struct absence absence) {
    int64_t length = absence.end - absence.start;
    return !absence.launches && length >= ABSENCE_MIN &&
           MAX(absence.explained_ns, metered_time(loop, absence.start, absence.end, true)) >=
               length / 2;
}

bool absence_is_pause(const struct loop_thread *loop, struct absence absence, int64_t lag) {
    int64_t drained = absence.start + lag;
    return absence.end - drained >= ABSENCE_MIN && absence_looks_idle(loop, absence) &&
           metered_time(loop, drained + METER_LAG, absence.end, false) <=
               metered_time(loop, drained, absence.end, true) &&
           timeline_may_be_idle(loop->timeline, loop->device, absence.start, absence.end);
}
