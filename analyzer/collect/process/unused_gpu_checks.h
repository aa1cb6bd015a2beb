/* For as long as a job gives no work to a GPU, gathers what it would take to say why. When such a
 * job ends, runs the checks on its chief process. A job that uses a GPU pays for none of them. */
#pragma once

#include "collect/process/client.h"

/* Notes what a process has loaded: now, or if it is time to. */
void unused_checks_look(struct client *client);
void unused_checks_poll(struct client *client, const struct map *recorded);

/* For a process that has ended, and has been drained. */
void unused_checks_process_ended(struct client *client);

/* Records the checks' results, unless there is no need or nothing new. Returns whether it did. */
bool unused_checks_conclude(struct job_record *job);

/* The same for a command that never started, if it needs CUDA. */
bool unused_checks_examine_command(struct job_record *job, const char *command);

void unused_checks_free(struct unused_checks *checks);
