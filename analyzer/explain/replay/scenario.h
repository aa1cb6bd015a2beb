/* Turns a fix into changes to a script's accounts. */
#pragma once

#include "explain/replay/replay.h"
#include "explain/measure/period_totals.h"

/* A script's accounts, with their causes. */
struct cast {
    const struct accounts *accounts;
    totals amounts;
    share_list shares;
};

/* Adds the removal of a cause: all of it, or where a fix is for single lines, those that the
 * evidence names. */
void scenario_remove(struct scenario *scenario, const struct cast *cast, enum cause cause,
                     const struct evidence *evidence);

/* Adds the dropping of the syncs at one frame, where the host can do without them. */
void scenario_drop_syncs(struct scenario *scenario, const struct cast *cast, uint32_t place);
