/* Runs workloads as child processes in a temporary folder, against one deadline. */
#pragma once

#include "selftest/workloads.h"

#include <signal.h>

struct runner {
    char *program;
    char *folder;
    int64_t deadline;
    sigset_t awaited;
    sigset_t original_mask;
};

/* These two return NULL, or a new text that says what went wrong. */
char *runner_open(struct runner *runner, int64_t deadline);
char *runner_run(struct runner *runner, enum workload workload, struct truth *truth);

/* A new text. */
char *runner_recording(const struct runner *runner, enum workload workload);

/* Removes the folder. Signals that would end the program wait until this has been done. */
void runner_close(struct runner *runner);
