/* Which of several inputs, once they have been read, belong together. */
#pragma once

#include "job/job_state.h"

/* Keeps those that ran at the time of the newest with GPU work, and passes over the rest. */
void inputs_keep_one_job(struct job *job);
