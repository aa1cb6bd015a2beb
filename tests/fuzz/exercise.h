/* Does with an input all that the commands would, and aborts if a result breaks a rule. */
#ifndef GPUWHY_TESTS_EXERCISE_H
#define GPUWHY_TESTS_EXERCISE_H

#include "job/job.h"
#include "require.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Replaces the contents of a file that lasts until exit, and returns its path. */
char *scratch_file(const void *data, size_t size);

/* Likewise, for the part of a recording that follows that file. */
char *scratch_part(const void *data, size_t size);

void exercise_job(struct job *job);
void exercise_bytes(const void *data, size_t size);

#endif
