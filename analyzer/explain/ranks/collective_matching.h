/* Matches collectives across ranks, and splits their time into waiting and communicating. */
#pragma once

#include "results/report.h"

/* The one device that stands for each rank. */
typedef VEC(struct device_report *) rank_devices;

/* How much earlier than the last one a rank came, and the part of that in which its GPU did nothing
 * else. */
struct arrival {
    struct device_report *device;
    double early_ns;
    double wasted_ns;
    /* Turns a delay of its making into time in its own period, since each rank finds its steady
     * state alone. For one collective it is 1 or 0. */
    double weight;
    bool is_steady;
};

typedef VEC(struct arrival) arrival_list;

/* Charges the wasted time to those who came last. Returns the earliness up to which a rank counts
 * as one of them, or -1 if all came together. */
double matching_blame(const arrival_list *arrivals);

/* Whether they take part in collectives about equally often, unlike the stages of a pipeline. */
bool matching_roles_are_alike(const rank_devices *members);

/* Fills in the ranks' exchanges, for the collectives in their logs; or, if those do not fit
 * together, says so. */
void matching_run(struct ranks *ranks, const rank_devices *members);
