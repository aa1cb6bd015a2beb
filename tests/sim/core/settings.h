/* The GPUSIM_* variables, read once when CUDA starts. docs/simulator.md describes them. */
#ifndef SIM_SETTINGS_H
#define SIM_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

struct sim_settings {
    uint64_t kernel_ns, launch_ns, cupti_ns, latency_ns;
    double pageable_bytes_per_ns, pinned_bytes_per_ns;
    uint64_t memory_bytes, copied_bytes;
    uint64_t zero_times_every;
    bool ignore_injection, no_utilization;
};

extern struct sim_settings sim_settings;

void sim_settings_read(void);

#endif
