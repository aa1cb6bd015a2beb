/* What a report says of a job's ranks. */
#pragma once

#include "diagnose/advice.h"
#include "render/json/writer.h"

/* A new text on who keeps whom waiting, or NULL. */
char *ranks_headline(const struct report *report);

/* For a finding that answers for other ranks' waiting. */
sentences ranks_evidence(const struct report *report, const struct bottleneck *finding);

/* For one with no idle cause of its own. */
const char *ranks_reason(const struct device_report *device);
const char *ranks_fix(const struct device_report *device);

sentences ranks_notes(const struct report *report);

/* Begins with a line for each device, unless there are more than this. */
#define RANK_LINES_MAX 8U
void ranks_describe(const struct report *report, sentences *lines);
void ranks_write_device(json_writer json, const struct device_report *device);
void ranks_write_json(json_writer json, const struct report *report);
