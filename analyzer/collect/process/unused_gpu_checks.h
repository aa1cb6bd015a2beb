/* For as long as a job gives no work to a GPU, gathers what it would take to say why. When such a
 * job ends, runs the checks on its chief process. A job that uses a GPU pays for none of them. */
#pragma once

#include "collect/process/client.h"

/* Notes what a process has loaded: now, or if it is time to. */
void inquiry_look(struct client *client);
void inquiry_poll(struct client *client, const struct map *recorded);

/* For a process that has ended, and has been drained. */
void inquiry_take_leave(struct client *client);

/* Records the checks' results, unless there is no need or nothing new. Returns whether it did. */
bool inquiry_conclude(struct job_record *job);

/* The same for a command that never started, if it needs CUDA. */
bool inquiry_examine_command(struct job_record *job, const char *command);

void inquiry_free(struct inquiry *inquiry);
