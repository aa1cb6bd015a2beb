/* A process in the job's process group that knows what the supervisor cannot. A signal does not say
 * whether it went to one process or to all, as those of terminals, `timeout` and Slurm do; but then
 * the witness gets it too. And a stopped supervisor cannot see the job being resumed. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* -1 if there is none */
    int connection;
};

/* The witness does not keep `unwanted`, a descriptor. All signals must be blocked. */
void witness_start(struct witness *witness, char **command, pid_t job, int unwanted);

/* Whether the same sender has just sent the witness the same signal. False if it does not answer.
 */
bool witness_also_got(struct witness *witness, const siginfo_t *signal);

/* While watching, it resumes the caller whenever the job is not stopped. False if it cannot. */
bool witness_watch_job(struct witness *witness, bool watch);

void witness_dismiss(struct witness *witness);
