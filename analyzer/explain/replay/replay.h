/* Runs dependency graphs again, as host time, stream queues and the waits between them. */
#pragma once

#include "explain/replay/dependencies.h"

enum dropping { DROP_NOTHING, DROP_UNLESS_NEEDED, DROP_ALWAYS };

/* What happens to one account's pieces and copies. All zeroes is nothing. */
struct change {
    float removed;    /* the part of its host time */
    uint8_t dropping; /* of its waits for the device, and its copies */
};

struct scenario {
    VEC(struct change) changes; /* by account; may be short */
    double device_saving;       /* the part removed from all but host-device copies */
    uint32_t decisions_merged;  /* of so many dropped syncs that a branch needs, one stays */
};

/* Over the part of a period that the graphs cover. */
struct replayed {
    double measured_ns;
    double replayed_ns;
    double busy_ns;       /* as measured */
    double removed_ns;    /* host time, whether or not the device waited for it */
    double unlaunched_ns; /* work that started after others, with no launch on record */
    uint64_t syncs_dropped;
    uint64_t syncs_deciding; /* these two would have been dropped, but the host needs them */
    uint64_t syncs_needed;
};

struct replayed replay_run(const dependency_graphs *graphs, const struct scenario *scenario,
                           int64_t from, int64_t to);
