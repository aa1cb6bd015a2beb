/* What NVML saw of a device's card, who else used it, and how the process chose it. */
#pragma once

#include "probe/visible_devices.h"
#include "results/site.h"

#define TENANTS_MAX 16U

/* A process with a CUDA context on the card, which may be the job's own. */
struct tenant {
    uint32_t pid;
    uint32_t mebibytes;
    double load; /* the part of the period in which it had work running */
};

enum sharing_sign {
    SHARING_NONE,
    SHARING_BY_PID,    /* NVML names a working process that is not the job's */
    SHARING_BY_COUNT,  /* its pids are of no use here, but more are working than the job has */
    SHARING_BY_EXCESS, /* it cannot say who works, but saw far more work than the job's */
};

struct sharing {
    struct tenant tenants[TENANTS_MAX]; /* the busiest first */
    uint32_t tenant_count;
    uint32_t contexts; /* the most at one time */
    bool has_loads;

    enum sharing_sign sign;
    double other_load;
    uint32_t others;       /* 0 if it is not known */
    struct tenant busiest; /* the busiest, if it is known by its pid */
};

/* Values of CUDA_VISIBLE_DEVICES end at a newline or with the text, and are NULL for unset. */
struct device_choice {
    const char *visible;
    bool is_main; /* of its rank's devices */

    const char *ignored_value; /* that it was given too late; or NULL */
    struct site ignored_site;
    const struct gpu *meant; /* the card which that would have chosen, if it is known */

    enum visible_problem problem;
    const char *bad_entry;
    size_t bad_length;
    size_t visible_count;

    /* On the busiest card of a DataParallel. */
    struct site parallel_site;
    double busy_share;
    double lightest_share;
    uint32_t lightest_index;
};

/* A mean over the period. */
struct gauge {
    bool is_known;
    double value;
};

/* Why a clock is held down, in the order of their series in card_totals.h. */
enum throttle {
    THROTTLE_THERMAL,
    THROTTLE_POWER_BRAKE,
    THROTTLE_POWER_LIMIT,
    THROTTLE_CLOCK_SETTING,
    THROTTLE_BOARD_LIMIT,
    THROTTLE_COUNT
};

/* The time in which it was held down for one of them, and its mean then. */
struct slowdown {
    struct gauge share;
    double ns;
    double megahertz; /* 0 if it is not known */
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
    struct slowdown slowed[THROTTLE_COUNT];

    struct sharing sharing;
    struct device_choice choice;
};
