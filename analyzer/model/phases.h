/* The parts of a run. */
#pragma once

/* Training stands for a job's main loop, whatever that does. */
enum phase_kind {
    PHASE_TRAINING,
    PHASE_EVALUATION,
    PHASE_OTHER, /* another recurring loop, such as a rollout */
    PHASE_CHECKPOINT,
    PHASE_STARTUP,
    PHASE_TEARDOWN,
    PHASE_COUNT,
};

/* Those that take turns while the job runs. */
#define LOOP_PHASES (PHASE_CHECKPOINT + 1)

/* As a report lists them. */
extern const enum phase_kind PHASES_IN_ORDER[PHASE_COUNT];

/* In English, for JSON. */
const char *phase_name(enum phase_kind kind);
