/* What the idle time costs, at the price that the user gave. */
#pragma once

#include "results/report.h"

/* Summed over the GPUs, for their steady states. */
struct cost {
    double all;
    double wasted;
    double wasted_each_day;
    size_t gpus;
};

struct cost cost_of(const struct report *report);

/* A new text; NULL without a price, or if idle time cannot be judged. */
char *price_sentence(const struct report *report);
