/* NVML's figures on a device, as sentences. */
#pragma once

#include "results/device.h"
#include "text/sentences.h"

sentences card_sentences(const struct device_report *device);
