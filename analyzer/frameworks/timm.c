#include "frameworks/framework.h"

#include "model/events.h"

static const struct frame_rule FRAMES[] = {
    {"/timm/utils/checkpoint_saver.py", NULL, WRAPS(CAUSE_CHECKPOINT)},
    {0},
};

#define IN_LOADER TR_LATER("in create_loader()"), "create_loader"

const struct framework FRAMEWORK_TIMM = {
    .frames = FRAMES,
    .drives = SIGNS({"timm/data/loader.py", "__iter__"}),
    .knobs =
        {[KNOB_WORKERS] = {"num_workers",
                           TR_LATER("in create_loader(), which is --workers in timm's train.py"),
                           "create_loader", "1", NULL},
         [KNOB_PERSISTENT_WORKERS] = {"persistent_workers", IN_LOADER, "True", "True"},
         [KNOB_PREFETCH] = NO_KNOB,
         [KNOB_PIN_MEMORY] = {"pin_memory",
                              TR_LATER("in create_loader(), which is --pin-mem in timm's train.py"),
                              "create_loader", "False", "True"},
         [KNOB_BATCH] = {"batch_size",
                         TR_LATER("in create_loader(), which is --batch-size in timm's train.py"),
                         "create_loader", NULL, NULL},
         [KNOB_EVALUATION_BATCH] = {"batch_size",
                                    TR_LATER("in the validation's create_loader(), which is "
                                             "--validation-batch-size in timm's train.py"),
                                    "create_loader", NULL, NULL}},
    .plumbing = TEXTS("/timm/data/loader.py", "/timm/data/dataset.py"),
    .traced_modules = "timm",
    .public_modules = "timm",
};
