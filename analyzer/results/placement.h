/* How a job is spread over the cards that it can see. */
#pragma once

#include "model/gpu.h"
#include "util/map.h"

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

/* Whether a rank that is not in the report could be on that card. */
static inline bool placement_may_lack_ranks(const struct placement *placement,
                                            const struct card_use *use) {
    return use->needs_all_ranks && !placement->has_all_ranks;
}

struct device_report;

/* Whether a text begins with a bare UUID. One that is not known may be stored as zeroes. */
bool placement_is_uuid(const char *bare);

/* From 1; 0 for a card that the job does not know. */
uint32_t placement_card_number(const struct placement *placement, const char *bare);

uint64_t placement_process_key(const struct placement *placement, const struct card_use *use,
                               uint32_t pid);

/* NULL if the device has no UUID, or is of an imported trace. */
const struct card_use *placement_card_of(const struct placement *placement,
                                         const struct device_report *device);

bool placement_has_process(const struct placement *placement, const struct card_use *use,
                           uint32_t pid);
