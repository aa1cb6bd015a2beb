/* Turns a fix into changes to the accounts of the host's time. */
#pragma once

#include "explain/measure/period_totals.h"
#include "explain/replay/replay.h"
#include "results/evidence.h"

/* The accounts of the host's time between submissions, with their causes. */
struct host_time {
    const struct accounts *accounts;
    totals amounts;
    share_list shares;
};

/* Adds the removal of a cause: all of it, or where a fix is for single lines, those that the
 * evidence names. */
void scenario_remove(struct scenario *scenario, const struct host_time *host_time, enum cause cause,
                     const struct cause_evidence *evidence);

/* Adds the dropping of the syncs at one frame, where the host can do without them. */
void scenario_drop_syncs(struct scenario *scenario, const struct host_time *host_time,
                         uint32_t place);
