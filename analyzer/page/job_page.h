/* The page of a job that was opened with JOB_FOR_PAGE. */
#pragma once

#include "job/job.h"

/* A new text, or NULL if none fits. */
char *page_of_job(struct job *job, size_t bytes_max);
