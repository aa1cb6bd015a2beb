/* All of a job's inputs as one Chrome trace, on one clock. Times are from the job's start. */
#pragma once

#include "job/job.h"

#include <zlib.h>

/* Returns the number of slices, or -1 if an input could not be read again. */
int64_t job_trace_write(struct job *job, int64_t from, int64_t to, gzFile file);

/* From a sample of the slices; 0 where there are too few events for it to matter. */
double job_trace_bytes(struct job *job, int64_t from, int64_t to);
