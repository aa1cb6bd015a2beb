#include "call_clock.h"

#include <fcntl.h>

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define REACH_CYCLES (1U << 17)
/* A reading that took longer was interrupted, so which cycle it belongs to is not known. */
#define READING_CYCLES_MAX 300U
#define READING_NS_MAX 300U
#define RATE_PERIOD MILLISECOND
/* The rate is set low by this part, to allow for a time daemon's steering. */
#define RATE_MARGIN 4096
/* Faster steering, a suspension or a move to another machine shows as a change in the rate. */
#define RATE_TOLERANCE 8192

HOT_DATA bool call_clock_counts_cycles;

void call_clock_prepare(void) {
    char source[8] = "";
    int fd = (int)syscall(SYS_openat, AT_FDCWD, CLOCK_SOURCE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    syscall(SYS_read, fd, source, sizeof source - 1);
    close_quietly(fd);
    call_clock_counts_cycles = strcmp(source, "tsc\n") == 0;
}

/* In integers, since the job may have unmasked floating-point exceptions. 0 if it is absurd. */
static uint64_t rate_between(struct clock_reading first, struct clock_reading last) {
    uint64_t ns = last.ns - first.ns;
    uint64_t cycles = last.cycles - first.cycles;
    for (; ns >> 32; ns >>= 1)
        cycles >>= 1;
    if (cycles <= ns / 2)
        return 0;
    uint64_t rate = (ns << 32) / cycles;
    return rate - rate / RATE_MARGIN;
}

/* After longer than the rate's period, the rate itself is checked. */
static bool has_strayed(const struct call_clock *clock, uint64_t cycles, uint64_t ns) {
    uint64_t estimate;
    call_clock_estimate(clock, cycles, &estimate);
    uint64_t elapsed = ns - clock->anchor.ns;
    return elapsed < RATE_PERIOD &&
           (estimate > ns || ns - estimate > READING_NS_MAX + 2 * elapsed / RATE_MARGIN);
}

HOT void call_clock_anchor(struct call_clock *clock, uint64_t before, uint64_t ns, uint64_t after) {
    /* The old anchor stays, out of reach, so the next reading is a real one too. */
    if (after - before > READING_CYCLES_MAX)
        return;
    bool strayed = clock->reach && has_strayed(clock, before, ns);
    clock->anchor = (struct clock_reading){ns, after};
    clock->doubt = (after - before + 2 * REACH_CYCLES / RATE_MARGIN) * clock->rate >> 32;
    if (strayed) {
        clock->reach = 0;
        clock->rate_start = clock->anchor;
    }
    if (ns - clock->rate_start.ns < RATE_PERIOD)
        return;
    uint64_t rate = rate_between(clock->rate_start, clock->anchor);
    uint64_t change = rate > clock->rate ? rate - clock->rate : clock->rate - rate;
    clock->reach = change < rate / RATE_TOLERANCE ? REACH_CYCLES : 0;
    clock->rate = rate;
    clock->rate_start = clock->anchor;
}

HOT uint64_t call_clock_renew(struct call_clock *clock, uint64_t cycles) {
    uint64_t ns = now_ns();
    __builtin_ia32_lfence();
    call_clock_anchor(clock, cycles, ns, __builtin_ia32_rdtsc());
    return ns;
}
