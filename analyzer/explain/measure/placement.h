/* Which card each device is, and how the job is spread over the cards that it can see. */
#pragma once

#include "explain/measure/device_choice.h"
#include "util/map.h"

struct report;

/* What the job has on one card or MIG instance, over all its recordings. */
struct card_use {
    const char *uuid;      /* bare, and not terminated */
    const struct gpu *gpu; /* NULL unless NVML lists it */
    uint32_t contexts;     /* the job's processes that could have one there */
    uint32_t workers;      /* and those that did give it work, or may have */
    uint32_t devices;
    uint32_t ranks; /* whose main card it is */
    bool may_have_unseen_work;
    bool needs_all_ranks; /* it was seen by a recording that lacks some of its host's */
    bool is_idle;
};

struct placement {
    VEC(gpu_list) hosts;
    VEC(struct card_use) cards;
    struct map card_numbers; /* by UUID */
    struct map processes;    /* by card and pid */
    uint32_t world_size;     /* UINT32_MAX if there are ranks, but their number is not known */

    bool has_all_ranks;
    size_t used_cards;
    size_t idle_cards;
    size_t crowded_cards;
    const struct card_use *most_crowded;
};

/* For each analysis, once its devices are in the report; then once for all, after they are sorted.
 */
void placement_assess(struct report *report, const struct analysis *analysis, size_t first_device);
void placement_conclude(struct report *report);

/* NULL if the device has no UUID, or is of an imported trace. */
const struct card_use *placement_card_of(const struct placement *placement,
                                         const struct device_report *device);

bool placement_has_process(const struct placement *placement, const struct card_use *use,
                           uint32_t pid);

/* Whether a rank that is not in the report could be on that card. */
static inline bool placement_may_lack_ranks(const struct placement *placement,
                                            const struct card_use *use) {
    return use->needs_all_ranks && !placement->has_all_ranks;
}

void placement_free(struct placement *placement);
