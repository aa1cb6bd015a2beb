#include "results/stack_times.h"
#include "util/vec.h"

int64_t time_under(const struct stack_times *times, const struct sign *signs) {
    int64_t ns = 0;
    VEC_EACH (time, times)
        ns += stack_shows(times->catalog, time->stack, signs) ? time->ns : 0;
    return ns;
}

int64_t time_with(const struct stack_times *times, uint32_t facts) {
    int64_t ns = 0;
    VEC_EACH (time, times)
        ns += time->facts & facts ? time->ns : 0;
    return ns;
}

bool stack_is_in(const struct catalog *catalog, uint32_t stack, const struct code_part *part) {
    for (; stack && part->file; stack = catalog->stacks.items[stack].caller) {
        const struct frame *frame = &catalog->frames.items[catalog->stacks.items[stack].frame];
        for (size_t i = 0; i < CODE_SPANS_MAX && frame->file == part->file && frame->line; i++)
            if (part->spans[i].first <= frame->line && frame->line <= part->spans[i].last)
                return true;
    }
    return false;
}

int64_t time_in_code(const struct stack_times *times, const struct code_part *part) {
    int64_t ns = 0;
    VEC_EACH (time, times)
        ns += stack_is_in(times->catalog, time->stack, part) ? time->ns : 0;
    return ns;
}

const struct stack_time *time_at(const struct stack_times *times, uint32_t stack) {
    size_t index = VEC_SEARCH(time, times, time->stack >= stack);
    return index < times->count && times->items[index].stack == stack ? &times->items[index] : NULL;
}

uint32_t facts_of(const struct stack_times *times, uint32_t stack) {
    const struct stack_time *time = time_at(times, stack);
    return time ? time->facts : 0;
}
