#include "explain/ledger/inferred_waits.h"

#define LOCK_WAIT_MIN (200 * MICROSECOND)
#define SAMPLE_REACH TICK_MAX

static int64_t time_out_of_calls(const struct lane *lane, int64_t from, int64_t to) {
    size_t sample = lane_first_sample(lane, from - SAMPLE_REACH);
    if (sample == lane->samples.count || lane->samples.items[sample].time > to + SAMPLE_REACH)
        return 0;
    int64_t time = to - from;
    for (size_t i = lane_first_call(lane, from);
         i < lane->calls.count && lane->calls.items[i].start < to; i++)
        time -= MIN(lane->calls.items[i].end, to) - MAX(lane->calls.items[i].start, from);
    return time;
}

uint32_t lock_find_holder(const struct link *link, const struct call *wait, int64_t from,
                          int64_t to) {
    if (wait->kind != CALL_INTERPRETER_LOCK || link->role != ROLE_IDLE ||
        wait->end - wait->start < LOCK_WAIT_MIN || (link->flags & ACCOUNT_HOLDS_LOCK))
        return 0;
    const struct blame *blame = link->blame;
    const struct thread *threads = blame->timeline->catalog->threads.items;
    uint32_t holder = 0;
    int64_t longest = (to - from) / 2;
    VEC_EACH (thread, &blame->background) {
        if (*thread == link->thread || threads[*thread].process != threads[link->thread].process)
            continue;
        int64_t time = time_out_of_calls(lane_of(blame, *thread), from, to);
        holder = time > longest ? *thread : holder;
        longest = MAX(longest, time);
    }
    return holder;
}
