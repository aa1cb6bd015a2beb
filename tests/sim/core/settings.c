#include "core/settings.h"

#include "core/os.h"

#include <stdlib.h>

struct sim_settings sim_settings;

static double number(const char *variable, double fallback, double least) {
    const char *text = getenv(variable);
    if (!text || !*text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value >= least && value <= 1e12))
        sim_abort("%s=%s is not a number from %g to 1e12", variable, text, least);
    return value;
}

void sim_settings_read(void) {
    sim_settings = (struct sim_settings){
        .kernel_ns = number("GPUSIM_KERNEL_US", 10, 0) * 1000,
        .launch_ns = number("GPUSIM_LAUNCH_US", 6, 0) * 1000,
        .cupti_ns = number("GPUSIM_CUPTI_US", 2, 0) * 1000,
        .latency_ns = number("GPUSIM_LATENCY_US", 9, 0) * 1000,
        .pageable_bytes_per_ns = number("GPUSIM_PAGEABLE_GBPS", 10, 0.001),
        .pinned_bytes_per_ns = number("GPUSIM_PINNED_GBPS", 12, 0.001),
        .memory_bytes = number("GPUSIM_MEMORY_MB", 40960, 1) * 1024 * 1024,
        .copied_bytes = number("GPUSIM_COPIED_KB", 256, 1) * 1024,
        .zero_times_every = number("GPUSIM_ZERO_TIMES", 0, 0),
        .ignore_injection = number("GPUSIM_IGNORE_INJECTION", 0, 0) != 0,
        .no_utilization = number("GPUSIM_NO_UTILIZATION", 0, 0) != 0,
    };
}
