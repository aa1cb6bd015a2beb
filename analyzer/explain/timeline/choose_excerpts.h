/* Chooses the stretches of a reel that are worth drawing: a typical step, and the slowest. */
#pragma once

#include "explain/timeline/kept_events.h"

enum shot_kind {
    SHOT_TYPICAL,
    SHOT_SLOW,
    SHOT_PART, /* of a step that was not kept whole, or of a run without steps */
    SHOT_WHOLE_RUN,
};

struct shot {
    enum shot_kind kind;
    int64_t start;
    int64_t end;
};

struct shots {
    VEC(struct shot) list;
    bool saw_all; /* no part of the device's time had been dropped */
};

/* `concluded` is the analysis that the device's report came from. */
struct shots shots_choose(const struct reel *reel, const struct analysis *concluded,
                          const struct device_report *device);

/* The digest of a device's whole run. */
const struct digest *shots_whole_run(const struct analysis *concluded,
                                     const struct device_report *device);
