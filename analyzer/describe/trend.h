/* How a run went over time. */
#pragma once

#include "diagnose/advice.h"

int64_t course_idle_ns(const struct trend_point *point);

/* Empty unless the run is long. */
sentences course_trend(const struct device_report *device);
sentences course_stalls(const struct device_report *device);
