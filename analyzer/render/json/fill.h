/* How full the GPU is, in the JSON report and in exports. */
#pragma once

#include "model/events.h"
#include "render/json/writer.h"
#include "results/device.h"

void fill_write_json(json_writer json, const struct device_report *device);

/* A kernel's resources and bounds, as far as they are known, for its slice in an export. */
void fill_write_arguments(json_writer json, const struct chip *chip, const struct work *work);
