/* How a run went over time. */
#ifndef GPUWHY_RENDER_COURSE_H
#define GPUWHY_RENDER_COURSE_H

#include "explain/report.h"

#include <stdio.h>

int64_t course_idle_ns(const struct trend_point *point);

/* The trend of a long run, and the worst stalls of any. */
void course_print(const struct device_report *device, FILE *out);

#endif
