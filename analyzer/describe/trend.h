/* How a run went over time. */
#pragma once

#include "text/sentences.h"
#include "text/units.h"

int64_t trend_idle_ns(const struct trend_point *point);

/* Empty unless the run is long. */
sentences trend_sentences(const struct device_report *device);
sentences stall_sentences(const struct device_report *device);
