/* Whether a process outside the job worked on a device's card. */
#pragma once

#include "explain/streaming/card_totals.h"

#define TENANTS_MAX 16U

struct card_use;
struct device_report;
struct placement;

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
    uint32_t others;        /* 0 if it is not known */
    struct tenant stranger; /* the busiest, if it is known by its pid */
};

void sharing_gather(struct sharing *sharing, const struct device_readings *readings,
                    uint32_t contexts, int64_t from, int64_t to);

/* Once all of the job's recordings have said what they have on that card. */
void sharing_judge(struct device_report *device, const struct placement *placement,
                   const struct card_use *use);
