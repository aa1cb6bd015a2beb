/* NVML's figures on a device, as members of its object. */
#pragma once

#include "render/json/writer.h"
#include "results/device.h"

void card_write_json(json_writer json, const struct device_report *device);
