/* Any compiling, autotuning or loading of kernels. */
#include "diagnose/diagnosis.h"

const struct diagnosis RECOMPILING = {
    .id = "recompiling",
    .causes = CAUSE_BIT(CAUSE_COMPILE),
    .label = TR_LATER("compiling"),
    .headline = TR_LATER("It waits while kernels are compiled or loaded."),
    .fix = TR_LATER("keep input shapes and constants to a few fixed values, so that compiled "
                    "kernels are reused. Risk: padding wastes some compute."),
};
