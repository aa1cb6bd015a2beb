#include "explain/code/trace_ranges.h"

/* A name alone does not make a range a step. */
#define GUESSED_STEPS_MIN 3U

void trace_ranges_observe(struct trace_ranges *ranges, const struct span *span) {
    uint32_t roles = ranges->roles->frames.items[span->frame].roles;
    struct trace_range range = {span->start, span->end,
                                ranges->roles->catalog->threads.items[span->thread].process,
                                span->frame};
    if (roles & FRAME_STEP)
        VEC_PUSH(&ranges->steps, range);
    else if (roles & FRAME_STARTUP)
        VEC_PUSH(&ranges->startup, range);
}

DEFINE_ORDER(compare_frames, struct trace_range, COMPARE(a->frame, b->frame))

DEFINE_ORDER(compare_times, struct trace_range,
             COMPARE(a->process, b->process)
                 ?: (COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end)))

static uint32_t choose_step(const struct trace_ranges *ranges) {
    const trace_range_list *steps = &ranges->steps;
    uint32_t best = 0;
    double longest = 0;
    for (size_t first = 0, next = 0; first < steps->count; first = next) {
        uint32_t frame = steps->items[first].frame;
        if (!(ranges->roles->frames.items[frame].roles & FRAME_GUESS))
            return frame;
        double length = 0;
        for (; next < steps->count && steps->items[next].frame == frame; next++)
            length += (double)(steps->items[next].end - steps->items[next].start);
        if (next - first >= GUESSED_STEPS_MIN && length > longest) {
            best = frame;
            longest = length;
        }
    }
    return best;
}

static void keep_outermost(trace_range_list *list) {
    VEC_SORT(list, compare_times);
    size_t kept = 0;
    VEC_EACH (range, list)
        if (!kept || range->process != list->items[kept - 1].process ||
            range->end > list->items[kept - 1].end)
            list->items[kept++] = *range;
    list->count = kept;
}

void trace_ranges_settle(struct trace_ranges *ranges) {
    VEC_SORT(&ranges->steps, compare_frames);
    uint32_t step = choose_step(ranges);
    VEC_KEEP_IF(range, &ranges->steps, range->frame == step);
    keep_outermost(&ranges->steps);
    keep_outermost(&ranges->startup);
}

const struct trace_range *trace_ranges_find(const struct trace_ranges *ranges,
                                            const trace_range_list *list,
                                            const struct submission *submission) {
    if (!list->count)
        return NULL;
    uint32_t process = ranges->roles->catalog->threads.items[submission->thread].process;
    size_t after = VEC_SEARCH(range, list,
                              range->process > process ||
                                  (range->process == process && range->start > submission->start));
    const struct trace_range *range = after && submission->thread ? &list->items[after - 1] : NULL;
    return range && range->process == process && submission->start < range->end ? range : NULL;
}

void trace_ranges_free(struct trace_ranges *ranges) {
    VEC_FREE(&ranges->steps);
    VEC_FREE(&ranges->startup);
}
