/* Chooses the stretches of kept events that are worth drawing: a typical step, and the slowest. */
#pragma once

#include "explain/timeline/kept_events.h"
#include "results/device.h"

enum excerpt_kind {
    EXCERPT_TYPICAL,
    EXCERPT_SLOW,
    EXCERPT_PART, /* of a step that was not kept whole, or of a run without steps */
    EXCERPT_WHOLE_RUN,
};

struct excerpt_span {
    enum excerpt_kind kind;
    int64_t start;
    int64_t end;
};

struct excerpt_choice {
    VEC(struct excerpt_span) list;
    bool saw_all; /* no part of the device's time had been dropped */
};

/* `concluded` is the analysis that the device's report came from. */
struct excerpt_choice excerpts_choose(const struct kept_events *kept,
                                      const struct analysis *concluded,
                                      const struct device_report *device);

/* The digest of a device's whole run. */
const struct digest *whole_run_digest(const struct analysis *concluded,
                                      const struct device_report *device);
