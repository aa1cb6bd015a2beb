/* CLOCK_MONOTONIC for hooks, at less than half its price. For some 50 µs after a real reading, the
 * time is worked out from the processor's cycle counter, to within about 100 ns. That error is
 * taken out of a call, so that the call overlaps CUPTI's record of it and of no other. */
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
    uint64_t doubt; /* how early an estimate may be */
    uint64_t latest;
    struct clock_reading rate_start;
};

extern HIDDEN bool call_clock_counts_cycles;

/* The counter is used only if the kernel keeps time by it, having found it steady and the same on
 * every core. clock_gettime then executes the same instruction, so it is no less permitted. */
void call_clock_prepare(void);

/* Takes in a real reading of the clock, made between two of the counter. */
void call_clock_anchor(struct call_clock *clock, uint64_t before, uint64_t ns, uint64_t after);

/* The earliest that the time can be. False if a real reading is due. */
static inline bool call_clock_estimate(const struct call_clock *clock, uint64_t cycles,
                                       uint64_t *ns) {
    uint64_t elapsed = cycles - clock->anchor.cycles;
    *ns = clock->anchor.ns + (elapsed * clock->rate >> 32);
    return elapsed < clock->reach;
}

uint64_t call_clock_renew(struct call_clock *clock, uint64_t cycles);

static ALWAYS_INLINE uint64_t call_clock_read(struct call_clock *clock, uint64_t allowance) {
    if (!call_clock_counts_cycles)
        return now_ns();
    uint64_t cycles = __builtin_ia32_rdtsc();
    uint64_t ns;
    if (LIKELY(call_clock_estimate(clock, cycles, &ns)))
        ns += allowance;
    else
        ns = call_clock_renew(clock, cycles);
    return clock->latest = ns > clock->latest ? ns : clock->latest;
}

/* A start is never early, and an end is late only so as not to come before its start. */
static ALWAYS_INLINE uint64_t call_clock_start(struct call_clock *clock) {
    return call_clock_read(clock, clock->doubt);
}

static ALWAYS_INLINE uint64_t call_clock_end(struct call_clock *clock) {
    return call_clock_read(clock, 0);
}

#endif
