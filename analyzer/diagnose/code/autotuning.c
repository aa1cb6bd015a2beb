/* Kernels that are timed against each other in the steady state, as they are for each new shape. */
#include "diagnose/settings.h"

#define CONVOLUTIONS                                                                               \
    SIGNS({"torch/nn/modules/conv.py", NULL}, {NULL, "aten::cudnn_convolution"},                   \
          {NULL, "aten::convolution_backward"})
#define TRITON SIGNS({"triton/runtime/autotuner.py", "_bench"})

/* Only a benchmark makes a convolution wait for the GPU. It allocates and loads kernels too. */
static bool shows(const struct evidence *evidence, const struct sign *signs) {
    const struct cause_evidence *syncs = &evidence->device->evidence[CAUSE_SYNC];
    return time_under(&syncs->stacks, signs) * 4 > syncs->ns &&
           time_under(&evidence->idle->stacks, signs) * 3 > evidence->idle->ns;
}

static bool applies(const struct evidence *evidence) {
    return evidence->device->has_steps &&
           (shows(evidence, CONVOLUTIONS) || shows(evidence, TRITON));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (shows(evidence, TRITON))
        return;
    SET_FIX(finding,
            tr("set %s, or pad inputs to a few fixed shapes. Risk: untuned convolutions may be "
               "slower."),
            advise_name(evidence, finding, "torch.backends.cudnn.benchmark", "", "False").text);
}

const struct diagnosis AUTOTUNING = {
    .id = "autotuning",
    .causes = CAUSE_BIT(CAUSE_SYNC) | CAUSE_BIT(CAUSE_ALLOCATION) | CAUSE_BIT(CAUSE_COMPILE) |
              CAUSE_BIT(CAUSE_HOST_COMPUTE),
    .label = TR_LATER("autotuning"),
    .headline = TR_LATER("It waits while kernels are tuned again for each new shape."),
    .fix = TR_LATER("pad inputs to a few fixed shapes, or take the size that changes out of "
                    "triton.autotune's key. Risk: padding wastes some compute."),
    .no_prediction = TR_LATER("No prediction: trial kernels cannot be told from the real ones."),
    .applies = applies,
    .step_after = unpredictable,
    .describe = describe,
};
