/* Experiment trackers. */
#include "frameworks/framework.h"

static const struct frame_rule FRAMES[] = {
    {"/tensorboard/", NULL, SERVES(CAUSE_LOGGING)},
    {"/tensorboardX/", NULL, SERVES(CAUSE_LOGGING)},
    {"/wandb/", NULL, SERVES(CAUSE_LOGGING)},
    {"/mlflow/tracking/", NULL, SERVES(CAUSE_LOGGING)},
    {"/mlflow/store/", NULL, SERVES(CAUSE_LOGGING)},
    {0},
};

static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("TensorBoard's writer"),
      .logging_fix = TR_LATER("call the writer only once every N steps. Risk: coarser curves.")},
     {{"/tensorboard", NULL}}},
    {{.label = TR_LATER("wandb.watch"),
      .logging_fix =
          TR_LATER("raise log_freq in wandb.watch(), or drop that call. Risk: fewer histograms.")},
     {{"/wandb_torch.py", NULL}}},
    {{.label = TR_LATER("Weights & Biases"),
      .logging_fix = TR_LATER(
          "call wandb.log once every N steps, with all values in one call. Risk: coarser curves.")},
     {{"/wandb/", NULL}}},
    {{.label = TR_LATER("MLflow"),
      .logging_fix = TR_LATER("call log_metrics once every N steps, with all values in one call. "
                              "Risk: coarser curves.")},
     {{"/mlflow/", NULL}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_TRACKERS = {
    .frames = FRAMES,
    .libraries = LIBRARIES,
    .traced_modules = "mlflow,tensorboard,tensorboardX,wandb",
    .public_modules = "wandb,tensorboard",
};
