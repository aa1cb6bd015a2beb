#include "frameworks/framework.h"

#include "model/events.h"

static const struct frame_rule FRAMES[] = {
    {"/webdataset/", NULL, LOADS(LOADING_UNSPECIFIED)},
    {0},
};

const struct framework FRAMEWORK_WEBDATASET = {
    .frames = FRAMES,
    .drives = SIGNS({"webdataset/pipeline.py", "iterator"}),
    .knobs = {[KNOB_WORKERS] = {"num_workers",
                                TR_LATER(
                                    "in the WebLoader or DataLoader, with at least as many shards"),
                                "Loader", "0", NULL}},
    .plumbing = TEXTS("/webdataset/pipeline.py", "/webdataset/filters.py"),
    .traced_modules = "webdataset",
    .public_modules = "webdataset",
};
