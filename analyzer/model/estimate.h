/* Device work for a process that had no CUPTI or gave it up, worked out from its hooked calls.
 *
 * The calls bound it. After a sync, the GPU is idle until the next launch. While a sync blocks, it
 * is busy. Between those, kernels are given the one length that makes the whole agree with NVML, or
 * without NVML the longest that they could have had. All is taken to run on one stream. */
#pragma once

#include "model/timeline.h"

/* Takes up the processes that have come to need an estimate. */
void estimates_update(struct timeline *timeline);

/* Whether a call made at that time has no device record to be joined to. */
bool estimates_cover(const struct timeline *timeline, uint32_t process, int64_t time);

void estimates_add_reading(struct timeline *timeline, const struct utilization *reading);

/* Queues work for merged calls before `until`. Sets the timeline's `estimated_until`. */
void estimates_queue_work(struct timeline *timeline, int64_t until, bool last);
