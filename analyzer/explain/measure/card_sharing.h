/* Whether a process outside the job worked on a device's card. */
#pragma once

#include "explain/streaming/card_totals.h"
#include "results/device.h"
#include "results/placement.h"

void sharing_gather(struct sharing *sharing, const struct device_readings *readings,
                    uint32_t contexts, int64_t from, int64_t to);

/* Once all of the job's recordings have said what they have on that card. */
void sharing_judge(struct device_report *device, const struct placement *placement,
                   const struct card_use *use);
