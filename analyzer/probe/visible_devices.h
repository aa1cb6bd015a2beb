/* Which GPUs a value of CUDA_VISIBLE_DEVICES leaves, by CUDA's rules. No I/O. */
#pragma once

#include "model/gpu.h"

#define VISIBLE_DEVICES_MAX 64U

/* What is wrong with the entry that ended the list. */
enum visible_problem {
    VISIBLE_FINE,
    VISIBLE_EMPTY,     /* the whole value is */
    VISIBLE_MALFORMED, /* neither an index nor a UUID, or negative, or not of the first's kind */
    VISIBLE_NO_SUCH_INDEX,
    VISIBLE_NO_SUCH_UUID,
    VISIBLE_AMBIGUOUS, /* a prefix of several UUIDs */
    VISIBLE_REPEATED,  /* which hides every GPU */
};

struct visible_devices {
    size_t count;
    size_t gpus[VISIBLE_DEVICES_MAX]; /* by CUDA ordinal: places in the list that was given */
    /* Whether only the count can be relied on: CUDA puts unlike cards fastest first, and chooses
     * among MIG instances by rules of its own. */
    bool is_guess;
    enum visible_problem problem;
    const char *bad_entry; /* within the value */
    size_t bad_length;
};

/* `value` and `order` (CUDA_DEVICE_ORDER) are NULL if unset, and may end at a newline. */
struct visible_devices visible_devices_resolve(const char *value, const char *order,
                                               const gpu_list *gpus);
