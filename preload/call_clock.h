/* CLOCK_MONOTONIC for hooks, at less than half its price. For some 50 µs after a real reading, the
 * time is worked out from the processor's cycle counter. That errs early, by about as long as a
 * real reading takes. */
#ifndef GPUWHY_CALL_CLOCK_H
#define GPUWHY_CALL_CLOCK_H

#include "base.h"

struct clock_reading {
    uint64_t ns;
    uint64_t cycles;
};

/* One thread's. All zeroes is a fresh one. */
struct call_clock {
    struct clock_reading anchor;
    uint64_t reach; /* in cycles after the anchor; 0 while the counter is not trusted */
    uint64_t rate;  /* nanoseconds per 2^32 cycles */
    uint64_t latest;
    struct clock_reading rate_start;
};

extern HIDDEN bool call_clock_counts_cycles;

/* The counter is used only if the kernel keeps time by it, having found it steady and the same on
 * every core. clock_gettime then executes the same instruction, so it is no less permitted. */
void call_clock_prepare(void);

/* Takes in a real reading of the clock, made between two of the counter. */
void call_clock_anchor(struct call_clock *clock, uint64_t before, uint64_t ns, uint64_t after);

/* False if a real reading is due. */
static inline bool call_clock_estimate(const struct call_clock *clock, uint64_t cycles,
                                       uint64_t *ns) {
    uint64_t elapsed = cycles - clock->anchor.cycles;
    *ns = clock->anchor.ns + (elapsed * clock->rate >> 32);
    return elapsed < clock->reach;
}

uint64_t call_clock_renew(struct call_clock *clock, uint64_t cycles);

/* Never goes backwards. */
static inline uint64_t call_clock_now(struct call_clock *clock) {
    if (!call_clock_counts_cycles)
        return now_ns();
    uint64_t cycles = __builtin_ia32_rdtsc();
    uint64_t ns;
    if (UNLIKELY(!call_clock_estimate(clock, cycles, &ns)))
        ns = call_clock_renew(clock, cycles);
    return clock->latest = ns > clock->latest ? ns : clock->latest;
}

#endif
