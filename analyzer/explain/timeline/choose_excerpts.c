#include "explain/timeline/choose_excerpts.h"

#define SLOW_EXCERPTS 3U
/* A step is worth a look of its own if it is this much longer than the typical one. */
#define SLOW_FACTOR 1.02
/* A step further than this from the median is not called typical. */
#define TYPICAL_FACTOR 1.5

typedef VEC(struct excerpt_span) span_list;

const struct digest *whole_run_digest(const struct analysis *concluded,
                                      const struct device_report *device) {
    const struct digest *run = concluded->whole_runs.items;
    while (run->device != device->number)
        run++;
    return run;
}

/* Cuts the kept time at step boundaries and wherever something is missing. */
struct cutter {
    span_list pieces;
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
        VEC_PUSH(&cutter->pieces,
                 (struct excerpt_span){is_step ? EXCERPT_SLOW : EXCERPT_PART, start, end});
    cutter->start = time;
    cutter->began_with_step = is_boundary;
}

static void break_off(struct cutter *cutter, int64_t resumes_at) {
    cut(cutter, cutter->end, false);
    cutter->start = cutter->end = resumes_at;
}

static span_list cut_up(const struct kept_device *kept, const struct digest *run, bool has_steps) {
    struct cutter cutter = {.from = has_steps ? run->first_boundary : run->start,
                            .to = has_steps ? run->last_boundary : run->end};
    VEC_EACH (chunk, &kept->chunks) {
        if (chunk == kept->chunks.items || chunk[-1].number + 1 != chunk->number)
            break_off(&cutter, chunk->start);
        VEC_EACH (work, &chunk->work) {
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

static int64_t length_of(const struct excerpt_span *span) {
    return span->end - span->start;
}

DEFINE_ORDER(compare_longest_first, struct excerpt_span, COMPARE(length_of(b), length_of(a)))

static const struct excerpt_span *find_typical(const span_list *pieces, int64_t median) {
    const struct excerpt_span *best = NULL;
    VEC_EACH (piece, pieces)
        if (piece->kind == EXCERPT_SLOW &&
            (!best || llabs(length_of(piece) - median) < llabs(length_of(best) - median)))
            best = piece;
    double ratio = best ? (double)length_of(best) / (double)MAX(median, 1) : 0;
    return ratio <= TYPICAL_FACTOR && ratio * TYPICAL_FACTOR >= 1 ? best : NULL;
}

struct excerpt_choice excerpts_choose(const struct kept_events *kept,
                                      const struct analysis *concluded,
                                      const struct device_report *device) {
    struct excerpt_choice choice = {0};
    if (device->number >= kept->devices.count || !kept->devices.items[device->number].chunks.count)
        return choice;
    const struct kept_device *own = &kept->devices.items[device->number];
    choice.saw_all = VEC_LAST(&own->chunks)->number + 1 == own->chunks.count && !device->recent;
    AUTO_FREE span_list pieces =
        cut_up(own, whole_run_digest(concluded, device), device->has_steps);
    VEC_SORT(&pieces, compare_longest_first);
    const struct excerpt_span *typical =
        device->has_steps ? find_typical(&pieces, device->median_step_ns) : NULL;
    if (typical)
        VEC_PUSH(&choice.list,
                 (struct excerpt_span){EXCERPT_TYPICAL, typical->start, typical->end});
    double slow = SLOW_FACTOR * (double)(typical ? length_of(typical) : device->median_step_ns);
    for (size_t i = 0; i < MIN(pieces.count, SLOW_EXCERPTS); i++) {
        struct excerpt_span span = pieces.items[i];
        bool is_slow = (double)length_of(&span) > slow;
        if (!is_slow && typical)
            break;
        if (!device->has_steps)
            span.kind = span.kind == EXCERPT_PART ? EXCERPT_PART : EXCERPT_WHOLE_RUN;
        else if (!is_slow)
            span.kind = EXCERPT_PART;
        VEC_PUSH(&choice.list, span);
    }
    return choice;
}
