/* What went wrong in one process's choice of cards. */
#pragma once

#include "probe/visible_devices.h"
#include "results/site.h"

struct analysis;
struct device_report;

/* Values of CUDA_VISIBLE_DEVICES end at a newline or with the text, and are NULL for unset. */
struct device_choice {
    const char *visible;
    bool is_main; /* of its rank's devices */

    const char *ignored_value; /* that it was given too late; or NULL */
    struct site ignored_site;
    const struct gpu *meant; /* the card which that would have chosen, if it is known */

    enum visible_problem problem;
    const char *bad_entry;
    size_t bad_length;
    size_t visible_count;

    /* On the busiest card of an uneven DataParallel. */
    bool is_uneven;
    struct site parallel_site;
    double busy_share;
    double lightest_share;
    uint32_t lightest_index;
};

/* For the devices of one analysis. */
void device_choices_examine(struct device_report *devices, size_t count,
                            const struct analysis *analysis, const gpu_list *gpus);
