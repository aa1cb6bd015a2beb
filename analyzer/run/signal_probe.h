/* A process in the job's process group that knows what the supervisor cannot. A signal does not say
 * whether it went to one process or to all, as those of terminals, `timeout` and Slurm do; but then
 * the signal probe gets it too. And a stopped supervisor cannot see the job being resumed. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct signal_probe {
    pid_t pid; /* -1 if there is none */
    int connection;
};

/* The signal probe does not keep `unwanted`, a descriptor. All signals must be blocked. */
void signal_probe_start(struct signal_probe *signal_probe, char **command, pid_t job, int unwanted);

/* Whether the same sender has just sent the signal probe the same signal. False if it does not
 * answer.
 */
bool signal_probe_also_got(struct signal_probe *signal_probe, const siginfo_t *signal);

/* While watching, it resumes the caller whenever the job is not stopped. False if it cannot. */
bool signal_probe_watch_job(struct signal_probe *signal_probe, bool watch);

void signal_probe_dismiss(struct signal_probe *signal_probe);
