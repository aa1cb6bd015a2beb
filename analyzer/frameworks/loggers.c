/* Loggers and progress bars. */
#include "frameworks/framework.h"

static const struct frame_rule FRAMES[] = {
    /* A progress bar's iterator spends its time in whatever it wraps. */
    {"/tqdm/", "__iter__", IS(0)},
    {"/tqdm/contrib/", NULL, IS(0)},
    {"/rich/progress.py", "track", IS(0)},
    {"/logging/__init__.py", NULL, WRAPS(CAUSE_LOGGING)},
    {"/logging/handlers.py", NULL, WRAPS(CAUSE_LOGGING)},
    {"/tqdm/", NULL, SERVES(CAUSE_LOGGING)},
    {"/rich/", NULL, SERVES(CAUSE_LOGGING)},
    {"/loguru/", NULL, SERVES(CAUSE_LOGGING)},
    {0},
};

static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("Python's logging module")}, {{"/logging/__init__.py", NULL}}},
    {{.label = TR_LATER("loguru")}, {{"/loguru/", NULL}}},
    {{.label = TR_LATER("tqdm"),
      .logging_fix =
          TR_LATER("redraw the bar less often: raise mininterval, and pass refresh=False to "
                   "set_postfix and set_description. Risk: the bar lags.")},
     {{"/tqdm/", NULL}}},
    {{.label = TR_LATER("rich"),
      .logging_fix = TR_LATER(
          "redraw less often: print or refresh once every N steps. Risk: the display lags.")},
     {{"/rich/", NULL}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_LOGGERS = {
    .frames = FRAMES,
    .libraries = LIBRARIES,
    .traced_modules = "loguru,rich,tqdm",
    .public_modules = "tqdm",
};
