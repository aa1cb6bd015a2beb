#include "explain/timeline/choose_excerpts.h"

#define SLOW_SHOTS 3U
/* A step is worth a look of its own if it is this much longer than the typical one. */
#define SLOW_FACTOR 1.02
/* A step further than this from the median is not called typical. */
#define TYPICAL_FACTOR 1.5

typedef VEC(struct shot) shot_list;

const struct digest *shots_whole_run(const struct analysis *concluded,
                                     const struct device_report *device) {
    const struct digest *run = concluded->whole_runs.items;
    while (run->device != device->number)
        run++;
    return run;
}

/* Cuts the kept time at step boundaries and wherever something is missing. */
struct cutter {
    shot_list pieces;
    int64_t from; /* the period that counts */
    int64_t to;
    int64_t start; /* of the piece in hand */
    int64_t end;
    bool began_with_step;
};

static void cut(struct cutter *cutter, int64_t time, bool is_boundary) {
    int64_t start = MAX(cutter->start, cutter->from);
    int64_t end = MIN(time, cutter->to);
    bool is_step = (cutter->began_with_step || cutter->start <= cutter->from) &&
                   (is_boundary || time >= cutter->to);
    if (start < end)
        VEC_PUSH(&cutter->pieces, (struct shot){is_step ? SHOT_SLOW : SHOT_PART, start, end});
    cutter->start = time;
    cutter->began_with_step = is_boundary;
}

static void break_off(struct cutter *cutter, int64_t resumes_at) {
    cut(cutter, cutter->end, false);
    cutter->start = cutter->end = resumes_at;
}

static shot_list cut_up(const struct reel_device *kept, const struct digest *run, bool has_steps) {
    struct cutter cutter = {.from = has_steps ? run->first_boundary : run->start,
                            .to = has_steps ? run->last_boundary : run->end};
    VEC_EACH (take, &kept->takes) {
        if (take == kept->takes.items || take[-1].number + 1 != take->number)
            break_off(&cutter, take->start);
        VEC_EACH (work, &take->work) {
            if (work->follows_unseen)
                break_off(&cutter, work->start);
            if (has_steps && work->key == run->anchor)
                cut(&cutter, work->start, true);
            cutter.end = MAX(cutter.end, work->end);
        }
    }
    break_off(&cutter, 0);
    return cutter.pieces;
}

static int64_t length_of(const struct shot *shot) {
    return shot->end - shot->start;
}

static int compare_longest_first(const void *left, const void *right) {
    return COMPARE(length_of(right), length_of(left));
}

static const struct shot *find_typical(const shot_list *pieces, int64_t median) {
    const struct shot *best = NULL;
    VEC_EACH (piece, pieces)
        if (piece->kind == SHOT_SLOW &&
            (!best || llabs(length_of(piece) - median) < llabs(length_of(best) - median)))
            best = piece;
    double ratio = best ? (double)length_of(best) / (double)MAX(median, 1) : 0;
    return ratio <= TYPICAL_FACTOR && ratio * TYPICAL_FACTOR >= 1 ? best : NULL;
}

struct shots shots_choose(const struct reel *reel, const struct analysis *concluded,
                          const struct device_report *device) {
    struct shots shots = {0};
    if (device->number >= reel->devices.count || !reel->devices.items[device->number].takes.count)
        return shots;
    const struct reel_device *kept = &reel->devices.items[device->number];
    shots.saw_all = VEC_LAST(&kept->takes)->number + 1 == kept->takes.count && !device->recent;
    shot_list pieces = cut_up(kept, shots_whole_run(concluded, device), device->has_steps);
    VEC_SORT(&pieces, compare_longest_first);
    const struct shot *typical =
        device->has_steps ? find_typical(&pieces, device->median_step_ns) : NULL;
    if (typical)
        VEC_PUSH(&shots.list, (struct shot){SHOT_TYPICAL, typical->start, typical->end});
    double slow = SLOW_FACTOR * (double)(typical ? length_of(typical) : device->median_step_ns);
    for (size_t i = 0; i < MIN(pieces.count, SLOW_SHOTS); i++) {
        struct shot shot = pieces.items[i];
        bool is_slow = (double)length_of(&shot) > slow;
        if (!is_slow && typical)
            break;
        if (!device->has_steps)
            shot.kind = shot.kind == SHOT_PART ? SHOT_PART : SHOT_WHOLE_RUN;
        else if (!is_slow)
            shot.kind = SHOT_PART;
        VEC_PUSH(&shots.list, shot);
    }
    VEC_FREE(&pieces);
    return shots;
}
