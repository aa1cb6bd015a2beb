#include "frameworks/framework.h"

static const struct frame_rule FRAMES[] = {
    {"/logger_connector/logger_connector.py", "log_metrics", WRAPS(CAUSE_LOGGING)},
    {"/logger_connector/result.py", NULL, SERVES(CAUSE_LOGGING)},
    {"/lightning/pytorch/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/lightning/fabric/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/pytorch_lightning/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/lightning_fabric/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/callbacks/progress/", NULL, SERVES(CAUSE_LOGGING)},
    {"/core/module.py", "log", SERVES(CAUSE_LOGGING)},
    {"/trainer/trainer.py", "save_checkpoint", WRAPS(CAUSE_CHECKPOINT)},
    {0},
};

static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("Lightning's self.log"),
      .logging_fix =
          TR_LATER("call self.log and self.log_dict only once every N steps: they take this time "
                   "whatever log_every_n_steps is. Risk: epoch averages cover only those steps.")},
     {{"/core/module.py", "log"}, {"/logger_connector/result.py", NULL}}},
    {{.label = TR_LATER("Lightning's progress bar"),
      .logging_fix = TR_LATER("raise the progress bar's refresh_rate. Risk: the bar lags.")},
     {{"/callbacks/progress/", NULL}}},
    {{.label = TR_LATER("Lightning's loggers"),
      .logging_fix = TR_LATER("raise the Trainer's log_every_n_steps. Risk: coarser curves.")},
     {{"lightning", NULL}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_LIGHTNING = {
    .frames = FRAMES,
    .libraries = LIBRARIES,
    .traced_modules = "lightning,lightning_fabric,lightning_utilities,pytorch_lightning",
    .public_modules = "lightning,pytorch_lightning",
    .listed_packages = "lightning,pytorch_lightning",
};
