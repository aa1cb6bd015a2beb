/* What the diagnoses of missing and misplaced libraries share. */
#pragma once

#include "diagnose/diagnosis.h"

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
