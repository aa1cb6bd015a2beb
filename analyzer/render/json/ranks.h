/* A job's ranks and collectives, as members of the object that is open. */
#pragma once

#include "render/json/writer.h"
#include "results/report.h"

void ranks_write_device(json_writer json, const struct device_report *device);
void ranks_write_json(json_writer json, const struct report *report);
