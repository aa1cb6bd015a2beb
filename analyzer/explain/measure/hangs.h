/* Decides whether the time after a job's last progress is a hang. */
#pragma once

#include "explain/streaming/hang_tail.h"
#include "results/report.h"

/* Adds a hang to the report if the tail is one, judging by the devices from `first_device` on. */
void tail_report(const struct tail *tail, const struct blame *blame, int64_t watermark,
                 struct report *report, size_t first_device);

/* Where there is no hang to be sure of: says so if one device has long been without work. */
void tail_note_silence(const struct tail *tail, const struct ledger *ledger, int64_t watermark,
                       const struct device_report *device, struct report *report);
