/* The process that the user started as `gpuwhy run`, standing in for the job towards the shell or
 * scheduler. It records nothing, so that a collector that hangs or dies takes nothing with it. */
#pragma once

#include <sys/types.h>

/* Passes signals on to `job`, writes its wait status to `ending`, waits for `collector` (-1 for
 * none) to report, and ends as the job did. Both are children. All signals must be blocked. */
_Noreturn void supervisor_run(char **command, pid_t job, pid_t collector, int ending);
