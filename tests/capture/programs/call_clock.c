/* The hooks' clock, against the real one and against made-up readings of a 2 GHz counter. */
#include "call_clock.h"
#include "check.h"

static struct call_clock clock_under_test;
static struct clock_reading truth = {SECOND, 12345};

/* Passes time in steps of 10 µs, and returns the largest error. */
static int64_t pass(uint64_t duration, uint64_t cycles_a_step) {
    int64_t worst = 0;
    for (uint64_t end = truth.ns + duration; truth.ns < end;) {
        truth.ns += 10 * MICROSECOND;
        truth.cycles += cycles_a_step;
        uint64_t ns;
        if (!call_clock_estimate(&clock_under_test, truth.cycles, &ns))
            call_clock_anchor(&clock_under_test, truth.cycles - 40, truth.ns, truth.cycles + 40);
        else if (llabs((int64_t)(ns - truth.ns)) > llabs(worst))
            worst = (int64_t)(ns - truth.ns);
    }
    return worst;
}

static void expect_slightly_early(uint64_t cycles_a_step) {
    int64_t error = pass(10 * MILLISECOND, cycles_a_step);
    CHECK(error < 0 && -error <= (int64_t)clock_under_test.doubt && -error < 50);
}

static void steady(void) {
    expect_slightly_early(20000);
}

static void interrupted_reading(void) {
    steady();
    truth.ns += 100 * MICROSECOND;
    truth.cycles += 200000;
    call_clock_anchor(&clock_under_test, truth.cycles, truth.ns, truth.cycles + 10000);
    steady();
}

static void suspension(void) {
    steady();
    truth.cycles += 2 * 3600 * SECOND;
    steady();
}

static void counter_reset(void) {
    steady();
    truth.cycles = 0;
    steady();
}

static void long_sleep(void) {
    steady();
    truth.ns += 72 * 3600 * SECOND;
    truth.cycles += 2 * 72 * 3600 * SECOND;
    steady();
}

/* Only the stretch in which the change came may be off. */
static void steer(uint64_t cycles_a_step) {
    steady();
    pass(80 * MICROSECOND, cycles_a_step);
    expect_slightly_early(cycles_a_step);
}

static void clock_slowed(void) {
    steer(21600);
}

static void clock_hastened(void) {
    steer(18400);
}

/* The slack is what the fastest steering could do to one stretch, were it to begin just now. */
static void real_clock(void) {
    const uint64_t slack = 10 * MICROSECOND;
    call_clock_prepare();
    uint64_t previous = 0;
    for (int i = 0; i < 1000000; i++) {
        uint64_t before = now_ns();
        uint64_t time = (i % 2 ? call_clock_end : call_clock_start)(&clock_under_test);
        CHECK(time >= previous && time + slack >= before && time <= now_ns() + slack);
        previous = time;
        if (i % 50000 == 0)
            usleep(2000);
    }
}

int main(int argc, char **argv) {
    SCENARIO(steady);
    SCENARIO(interrupted_reading);
    SCENARIO(suspension);
    SCENARIO(counter_reset);
    SCENARIO(long_sleep);
    SCENARIO(clock_slowed);
    SCENARIO(clock_hastened);
    SCENARIO(real_clock);
    return 2;
}
