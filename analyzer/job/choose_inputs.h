/* Which of the inputs that were found are read, and belong together. */
#pragma once

#include "job/job_state.h"

/* Which of a job's recordings are read, and which of those only in summary. */
void hosts_choose_summaries(struct inputs *inputs, unsigned flags);

/* These two go by a first report, and return whether it must be made again. */

/* Takes in nearby recordings that hold the ranks which the job lacks. */
bool hosts_adopt_neighbours(struct job *job);

/* Asks for the events of the hosts that the first findings are about, and of one for each other
 * kind of finding. */
bool hosts_choose_events(struct job *job);

/* Keeps those that ran at the time of the newest with GPU work, and passes over the rest. */
void inputs_keep_one_job(struct job *job);
