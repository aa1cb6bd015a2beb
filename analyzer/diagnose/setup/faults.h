/* What several diagnoses of the driver and the libraries share. */
#pragma once

#include "diagnose/diagnosis.h"

/* What the check found of the driver; DRIVER_READY if a GPU was there to be had all the same. */
enum driver_state driver_fault(const struct survey *survey);

/* Whether the driver's library is on this machine, but the loader does not take it. */
bool driver_is_misplaced(const struct survey *survey);

void describe_host(const struct host_survey *host, struct finding *finding);

/* How to get a GPU in a container, under Slurm or on a machine with none; else `otherwise`. */
const char *host_fix(const struct host_survey *host, const char *otherwise);

/* Whether a build, which may be NULL, could use CUDA if nothing else were in its way. */
static inline bool is_for_cuda(const struct build *build) {
    return !build || build->kind == BUILD_CUDA;
}

/* The fault in the build's libraries, or NULL if it has none that matters. */
const struct library_fault *build_fault(const struct evidence *evidence);

/* `build` may be NULL. */
void describe_fault(const struct library_fault *fault, const struct build *build,
                    struct finding *finding);

/* A new text. */
char *fix_for_bad_copy(const struct library_fault *fault);
