#include "model/phases.h"

const enum phase_kind PHASES_IN_ORDER[PHASE_COUNT] = {
    PHASE_STARTUP, PHASE_TRAINING, PHASE_EVALUATION, PHASE_OTHER, PHASE_CHECKPOINT, PHASE_TEARDOWN};

const char *phase_name(enum phase_kind kind) {
    static const char *const NAMES[PHASE_COUNT] = {"training",   "evaluation", "other",
                                                   "checkpoint", "startup",    "teardown"};
    return NAMES[kind];
}
