/* A device's books in a form that outlasts its events, and that merges with what follows. */
#pragma once

#include "explain/streaming/analysis.h"

/* Once the line roles are concluded. `steady` may be NULL, or have a single boundary. */
void digest_build(struct digest *digest, const struct analysis *analysis,
                  const struct ledger *ledger, const struct steady_state *steady);

/* Extends a digest with the one that follows it. */
void digest_merge(struct digest *digest, const struct digest *later);

void stretch_add(struct stretch *total, const struct stretch *part);
struct trend_point trend_point_of(const struct period_summary *figures, int64_t start, int64_t end,
                                  uint64_t steps);
void trend_point_add(struct trend_point *total, const struct trend_point *later);

/* Puts the whole run's figures in place of those of the part whose events are kept. */
void digest_apply(const struct digest *whole_run, const struct digest *recent,
                  const struct catalog *catalog, struct device_report *device);

/* Gives a device its trend, drift and worst stalls. */
void digest_describe_trend(const struct digest *digest, const struct catalog *catalog,
                           struct device_report *device);
