#include "core/settings.h"

#include "core/os.h"

#include <stdlib.h>
#include <string.h>

struct sim_settings sim_settings;

double sim_number(const char *variable, double fallback, double least, double most) {
    const char *text = getenv(variable);
    if (!text || !*text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value >= least && value <= most))
        sim_abort("%s=%s is not a number from %g to %g", variable, text, least, most);
    return value;
}

int sim_choice(const char *variable, const char *const *words) {
    const char *text = getenv(variable);
    if (!text || !*text)
        return 0;
    for (int i = 0; words[i]; i++)
        if (strcmp(text, words[i]) == 0)
            return i;
    sim_abort("%s=%s is not one of the values in docs/internals/simulator.md", variable, text);
}

static double number(const char *variable, double fallback, double least) {
    return sim_number(variable, fallback, least, 1e12);
}

void sim_settings_read(void) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    sim_settings = (struct sim_settings){
        .kernel_ns = number("GPUSIM_KERNEL_US", 10, 0) * 1000,
        .launch_ns = number("GPUSIM_LAUNCH_US", 6, 0) * 1000,
        .cupti_ns = number("GPUSIM_CUPTI_US", 2, 0) * 1000,
        .cupti_off_ns = number("GPUSIM_CUPTI_OFF_US", 0, 0) * 1000,
        .latency_ns = number("GPUSIM_LATENCY_US", 9, 0) * 1000,
        .pageable_bytes_per_ns = number("GPUSIM_PAGEABLE_GBPS", 10, 0.001),
        .pinned_bytes_per_ns = number("GPUSIM_PINNED_GBPS", 12, 0.001),
        .copied_bytes = number("GPUSIM_COPIED_KB", 256, 1) * 1024,
        .zero_times_every = number("GPUSIM_ZERO_TIMES", 0, 0),
        .ignore_injection = number("GPUSIM_IGNORE_INJECTION", 0, 0) != 0,
        .cupti_counts_hidden = number("GPUSIM_CUPTI_COUNTS_HIDDEN", 0, 0) != 0,
        .launch_blocking = blocking && strcmp(blocking, "1") == 0,
    };
}
