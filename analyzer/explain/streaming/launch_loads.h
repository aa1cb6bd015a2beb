/* Adds each kernel's load on its chip to its device's totals, as the events go by. */
#pragma once

#include "explain/ledger/blame.h"
#include "explain/streaming/kernel_totals.h"

struct device_fill {
    struct kernel_totals kernels;
    struct chip chip;
    size_t facts_seen;
};

struct fill_totals {
    VEC(struct device_fill) devices;
    struct known_launch *launches;
};

void fill_observe(struct fill_totals *all, const struct blame *blame, uint32_t device,
                  const struct work *work);

void fill_totals_free(struct fill_totals *sums);
