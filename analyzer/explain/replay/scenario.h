/* A change to a run, for the replay to act out. */
#pragma once

#include "explain/ledger/classify.h"
#include "results/evidence.h"

enum dropping { DROP_NOTHING, DROP_UNLESS_NEEDED, DROP_ALWAYS };

/* What happens to one account's pieces and copies. All zeroes is nothing. */
struct change {
    float removed;    /* the part of its host time */
    uint8_t dropping; /* of its waits for the device, and its copies */
};

/* The accounts of the host's time between submissions, with their causes. */
struct host_time {
    const struct accounts *accounts;
    totals amounts;
    share_list shares;
};

struct scenario {
    const struct host_time *host_time;
    VEC(struct change) changes; /* by account; may be short */
    double device_saving;       /* the part removed from all but host-device copies */
    uint32_t decisions_merged;  /* of so many dropped syncs that a branch needs, one stays */
};

typedef bool (*share_filter)(const struct cause_evidence *idle, const struct share *share,
                             const struct account *account);

/* Removes a cause's host time, or with a filter the time that passes it. */
void scenario_remove(struct scenario *scenario, const struct cause_evidence *idle,
                     share_filter filter, enum dropping dropping);

/* For a fix that is for single lines: whether the evidence names that of a share. */
bool share_is_named(const struct cause_evidence *idle, const struct share *share);

/* A filter for those of them that are of the evidence's own cause. */
bool share_is_at_named_line(const struct cause_evidence *idle, const struct share *share,
                            const struct account *account);

/* Drops the syncs at one frame, where the host can do without them. */
void scenario_drop_syncs(struct scenario *scenario, uint32_t place);
