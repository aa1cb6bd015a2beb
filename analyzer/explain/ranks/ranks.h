/* Which rank keeps the others waiting, and why. */
#pragma once

#include "results/report.h"

/* How many ranks the launcher of a process started; 0 if that is not known. */
int32_t ranks_world_size(const struct catalog *catalog, uint32_t process);

/* Once the devices are sorted, and before the findings are decided. */
void ranks_compare(struct report *report);

/* Whether a device's own idle time is harmless, since it then waits for a later rank anyway. */
bool ranks_excuse(const struct report *report, const struct device_report *device);
