/* A device's books in a form that outlasts its events, and that merges with what follows. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* Once the line roles are concluded. `steady` may be NULL, or have a single boundary. */
void digest_build(struct digest *digest, const struct analysis *analysis,
                  const struct ledger *ledger, const struct steady_state *steady);

/* Puts the whole run's figures in place of those of the part whose events are kept. */
void digest_apply(const struct digest *whole_run, const struct digest *recent,
                  const struct catalog *catalog, struct device_report *device);

/* Gives a device its trend, drift and worst stalls. */
void digest_describe_trend(const struct digest *digest, const struct catalog *catalog,
                           struct device_report *device);
