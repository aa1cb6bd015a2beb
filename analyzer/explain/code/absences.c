#include "explain/code/absences.h"

/* A briefer call says nothing of how a thread spends its time. */
#define TELLING_CALL MILLISECOND
#define UNUSUAL_LENGTH 3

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

static bool is_usual(const struct loop_thread *loop, const struct sighting *seen) {
    int64_t longest = seen->line < loop->usual->count ? loop->usual->items[seen->line] : 0;
    int64_t length = seen->end - seen->start;
    return seen->launches ||
           (longest && (length < ABSENCE_MIN || length / UNUSUAL_LENGTH < longest));
}

/* An evaluation and the save that follows it are two absences. */
struct absence absences_next(const struct loop_thread *loop, int64_t from, int64_t to) {
    struct walk walk = start_walk(loop, from, to);
    struct absence absence = {from, from, 0, 0};
    struct sighting last = {0};
    for (struct sighting seen; !absence.next && walk_on(&walk, &seen);) {
        if (is_usual(loop, &seen)) {
            absence.next = MAX(seen.end, from + 1);
        } else if (!seen.is_sample && seen.end - seen.start < TELLING_CALL) {
            continue;
        } else if (last.end && seen.line != last.line && seen.is_explained != last.is_explained) {
            absence.next = MAX(absence.end, from + 1);
        } else {
            if (!last.end && !seen.is_sample)
                absence.start = absence.end = MAX(seen.start, from);
            absence.explained_ns += seen.is_explained ? MAX(seen.end - absence.end, 0) : 0;
            absence.end = MAX(absence.end, seen.end);
            last = seen;
        }
    }
    return absence;
}

bool absence_is_pause(const struct loop_thread *loop, struct absence absence, int64_t lag) {
    double idle = 0;
    double busy = 0;
    const struct timeline *timeline = loop->timeline;
    VEC_EACH (reading, &timeline->readings) {
        if (reading->device != loop->device || reading->start < absence.start ||
            reading->end > absence.end)
            continue;
        idle += reading->percent ? 0 : (double)(reading->end - reading->start);
        busy += (double)(reading->end - reading->start) * reading->percent / 100;
    }
    double half = (double)(absence.end - absence.start) / 2;
    return absence.end - absence.start - ABSENCE_MIN >= lag && busy < half &&
           MAX((double)absence.explained_ns, idle) >= half;
}
