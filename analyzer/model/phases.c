#include "model/phases.h"

const char *phase_name(enum phase_kind kind) {
    static const char *const NAMES[PHASE_COUNT] = {"training",   "evaluation", "other",
                                                   "checkpoint", "startup",    "teardown"};
    return NAMES[kind];
}
