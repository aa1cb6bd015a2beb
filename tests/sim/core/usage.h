/* When kernels ran, shared between the processes of one scripts/with-sim for NVML to report. */
#ifndef SIM_USAGE_H
#define SIM_USAGE_H

#include "core/work.h"

/* The name that with-sim gave this machine, or NULL outside with-sim. */
const char *sim_machine(void);

void sim_usage_start(void);
/* For operations that run back to back. One thread at a time. */
void sim_usage_add(const struct sim_work *works, size_t count);

/* The share of the last whole sampling period in which any process had a kernel running. */
unsigned sim_usage_percent(void);

#endif
