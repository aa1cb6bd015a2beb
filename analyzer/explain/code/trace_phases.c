#include "explain/code/trace_phases.h"

/* A name alone does not make a range a step. */
#define GUESSED_STEPS_MIN 3U

void phases_observe(struct phases *phases, const struct span *span) {
    uint32_t roles = phases->roles->frames.items[span->frame].roles;
    struct phase phase = {span->start, span->end,
                          phases->roles->catalog->threads.items[span->thread].process, span->frame};
    if (roles & FRAME_STEP)
        VEC_PUSH(&phases->steps, phase);
    else if (roles & FRAME_STARTUP)
        VEC_PUSH(&phases->startup, phase);
}

DEFINE_ORDER(compare_frames, struct phase, COMPARE(a->frame, b->frame))

DEFINE_ORDER(compare_times, struct phase,
             COMPARE(a->process, b->process)
                 ?: (COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end)))

static uint32_t choose_step(const struct phases *phases) {
    const phase_list *steps = &phases->steps;
    uint32_t best = 0;
    double longest = 0;
    for (size_t first = 0, next = 0; first < steps->count; first = next) {
        uint32_t frame = steps->items[first].frame;
        if (!(phases->roles->frames.items[frame].roles & FRAME_GUESS))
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

static void keep_outermost(phase_list *list) {
    VEC_SORT(list, compare_times);
    size_t kept = 0;
    VEC_EACH (phase, list)
        if (!kept || phase->process != list->items[kept - 1].process ||
            phase->end > list->items[kept - 1].end)
            list->items[kept++] = *phase;
    list->count = kept;
}

void phases_settle(struct phases *phases) {
    VEC_SORT(&phases->steps, compare_frames);
    uint32_t step = choose_step(phases);
    VEC_KEEP_IF(phase, &phases->steps, phase->frame == step);
    keep_outermost(&phases->steps);
    keep_outermost(&phases->startup);
}

const struct phase *phases_find(const struct phases *phases, const phase_list *list,
                                const struct submission *submission) {
    if (!list->count)
        return NULL;
    uint32_t process = phases->roles->catalog->threads.items[submission->thread].process;
    size_t after = VEC_SEARCH(phase, list,
                              phase->process > process ||
                                  (phase->process == process && phase->start > submission->start));
    const struct phase *phase = after && submission->thread ? &list->items[after - 1] : NULL;
    return phase && phase->process == process && submission->start < phase->end ? phase : NULL;
}

void phases_free(struct phases *phases) {
    VEC_FREE(&phases->steps);
    VEC_FREE(&phases->startup);
}
