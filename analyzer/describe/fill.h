/* What a report says of how full the GPU is. */
#pragma once

#include "text/sentences.h"
#include "text/units.h"

/* nvidia-smi's utilisation, the time that the job keeps it busy, and how full it is then. */
#define FILL_FIGURES 3U

struct fill_figure {
    struct label share;
    const char *name;
    struct label explanation;
};

struct fill_kernel {
    struct label time;
    struct label filled;
    struct label name;
};

struct label fill_title(const struct device_report *device);
void fill_figures(const struct device_report *device, struct fill_figure figures[FILL_FIGURES]);
struct fill_kernel fill_kernel(const struct fill *fill, size_t place);
