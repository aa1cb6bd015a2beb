/* Autograd's anomaly detection, left on. */
#pragma once

#include "explain/code/step_parts.h"
#include "results/device.h"

/* If it is on, chooses one of the causes that it brings for its finding, and rules the others out.
 */
void anomaly_mode_claim_causes(struct device_report *device, const stack_parts *parts);
