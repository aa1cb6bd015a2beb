/* Measures what CUPTI adds to a launch. It loads the driver, so it runs as an isolated check. */
#pragma once

#include "util/fact_list.h"

#include <stdbool.h>

#define LAUNCH_PROBE_FACT "added_ns"

/* The job's own libraries and GPU. */
struct launch_probe {
    char *driver_path;
    char *cupti_path;
    const char *gpu_uuid;
    bool may_meet_others; /* the user's next command need not wait for the probe */
};

void launch_probe_run(const void *probe, struct fact_list *facts);
