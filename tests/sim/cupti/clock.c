/* The client's clock, onto which times are mapped linearly, as the real CUPTI maps the GPU's. */
#include "cupti/internal.h"

#include <time.h>

enum { READINGS = 5, MICROSECOND_NS = 1000 };

static uint64_t real_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static _Atomic CUpti_TimestampCallbackFunc client_now = real_time;
static struct tracer_clock origin;

/* Keeps the tightest of several readings, so that being descheduled in one does no harm. */
static struct tracer_clock compare_clocks(void) {
    struct tracer_clock best = {.rate = 1};
    uint64_t best_spread = UINT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        uint64_t before = sim_now(), client_time = client_now(), after = sim_now();
        if (after - before >= best_spread)
            continue;
        best_spread = after - before;
        best.client_time = client_time;
        /* A clock that is whole microseconds from CLOCK_MONOTONIC gets exactly the log's times. */
        uint64_t into = (client_time - before) % MICROSECOND_NS;
        best.monotonic_ns = before + (into <= best_spread ? into : best_spread / 2);
    }
    return best;
}

struct tracer_clock tracer_read_clock(void) {
    struct tracer_clock clock = compare_clocks();
    if (origin.monotonic_ns && clock.monotonic_ns > origin.monotonic_ns)
        clock.rate = (double)(clock.client_time - origin.client_time) /
                     (double)(clock.monotonic_ns - origin.monotonic_ns);
    return clock;
}

uint64_t tracer_client_time(const struct tracer_clock *clock, uint64_t monotonic_ns) {
    int64_t offset_ns = monotonic_ns - clock->monotonic_ns;
    return monotonic_ns ? clock->client_time + (int64_t)(offset_ns * clock->rate) : 0;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback) {
    TRACER_ENTER_OLD();
    if (!callback)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (tracer_same_library((const void *)client_now, (const void *)callback))
        tracer_misuse((const void *)callback, "a second timestamp callback");
    if (tracer_any_kind_enabled())
        tracer_misuse((const void *)callback, "a timestamp callback after enabling activities");
    client_now = callback;
    origin = compare_clocks();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    TRACER_ENTER();
    if (!timestamp)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *timestamp = client_now();
    return CUPTI_SUCCESS;
}
