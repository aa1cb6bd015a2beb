/* A device that the page shows in detail. */
#pragma once

#include "explain/timeline/kept_events.h"
#include "results/report.h"
#include "store/file_format.h"

struct view {
    const struct device_report *device;
    const struct analysis *analysis;
    const struct file_header *header;
    const struct kept_events *kept; /* NULL if its events were not read */
};

typedef VEC(struct view) view_list;
