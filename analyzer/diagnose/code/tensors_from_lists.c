/* A tensor that is built from a list, which takes the framework one number at a time. */
#include "diagnose/idle/removals.h"

/* Converting an array takes under 1 ns a byte, and a list over 10. */
#define NS_PER_BYTE_MIN 4
/* Stacking the arrays copies them once. */
#define STACKING_SHARE 0.04

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    double bytes = (double)report_period(evidence->device)->uploads.all.bytes;
    return is_mostly(idle, CODE_MAKES_TENSOR) && idle->loading != LOADING_IN_WORKERS &&
           idle->cpu_ns * 2 > idle->ns &&
           (double)time_with(&idle->stacks, CODE_MAKES_TENSOR) >= NS_PER_BYTE_MIN * bytes;
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    remove_part_with(evidence, scenario, CODE_MAKES_TENSOR, 1 - STACKING_SHARE);
}

const struct diagnosis TENSORS_FROM_LISTS = {
    .id = "tensors_from_lists",
    .causes = CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_DATA_LOADING),
    .headline = TR_LATER("It waits while a tensor is built from a list, one number at a time."),
    .fix = TR_LATER("stack the arrays first, and pass np.stack(the_list) in place of the list. If "
                    "it holds plain numbers, keep them in one array from the start. Risk: the "
                    "tensor then takes the array's dtype, so give dtype=."),
    .loads = LOADS_IN_LOOP,
    .applies = applies,
    .change = change,
    .replaces_change = true,
};
