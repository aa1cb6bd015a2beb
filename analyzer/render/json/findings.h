/* A report's findings, as the array of that name. */
#pragma once

#include "render/json/writer.h"
#include "results/report.h"

void findings_write_json(json_writer json, const struct report *report);
