/* What NVML saw of a device's card. */
#pragma once

#include "explain/measure/card_sharing.h"
#include "explain/measure/placement.h"
#include "explain/streaming/card_totals.h"

struct ledger;

/* A mean over the period. */
struct gauge {
    bool is_known;
    double value;
};

enum throttle {
    THROTTLE_NONE,
    THROTTLE_THERMAL,
    THROTTLE_POWER_BRAKE,
    THROTTLE_POWER_LIMIT,
    THROTTLE_CLOCK_SETTING,
    THROTTLE_BOARD_LIMIT
};

struct card {
    uint32_t process;      /* that last gave it work */
    int nvml_status;       /* -1 if NVML was not asked, or never answered */
    const struct gpu *gpu; /* NULL unless NVML lists it */
    bool has_readings;

    int64_t from; /* the period, since the start of the job */
    int64_t to;
    bool has_utilization;
    double utilization;       /* by NVML, from 0 to 1 */
    double metered_ns;        /* the part of the period that this is of */
    struct gauge sm_activity; /* these four by GPM, from 0 to 1 */
    struct gauge occupancy;
    struct gauge tensor_activity;
    struct gauge memory_activity;
    bool gpm_is_unsupported;
    bool gpm_is_denied;
    struct gauge peak_memory; /* in bytes, at any time, and of all processes */
    struct gauge watts;
    struct gauge limit_watts;
    struct gauge default_limit_watts;
    struct gauge celsius;
    struct gauge megahertz;
    struct gauge max_megahertz;
    struct gauge hot_share; /* of the time in which the clock was held down for each reason */
    struct gauge braked_share;
    struct gauge capped_share;
    struct gauge set_share;
    struct gauge limited_share;

    enum throttle throttle; /* that deserves a finding */
    double throttled_share;
    double throttled_megahertz; /* 0 if it is not known */

    struct sharing sharing;
    struct device_choice choice;
};

void card_observe(struct analysis *analysis, const struct event *event);
void card_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to);
