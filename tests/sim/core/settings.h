/* The GPUSIM_* variables, which docs/internals/simulator.md describes. */
#ifndef SIM_SETTINGS_H
#define SIM_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Those that are read when CUDA starts. */
struct sim_settings {
    uint64_t kernel_ns, launch_ns, cupti_ns, cupti_off_ns, latency_ns;
    double pageable_bytes_per_ns, pinned_bytes_per_ns;
    uint64_t copied_bytes;
    uint64_t zero_times_every;
    bool ignore_injection, cupti_counts_hidden, launch_blocking;
};

extern struct sim_settings sim_settings;

void sim_settings_read(void);

/* Both abort on a bad value. */
double sim_number(const char *variable, double fallback, double least, double most);
/* The value's place among `words`, which end with NULL. The first is the default. */
int sim_choice(const char *variable, const char *const *words);

#endif
