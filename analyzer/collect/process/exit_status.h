/* Whether a process that is not the collector's child has ended, and of which signal. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct death_watch {
    pid_t pid;
    int pidfd;  /* -1 on kernels without them */
    int stat;   /* its main thread's, or -1 */
    int status; /* as `wait` would give it; -1 while it is not known */
    bool status_is_kept;
};

struct death_watch death_watch_start(pid_t pid);

/* With `wants_signal`, this must be called often: before Linux 6.15 the signal can be read only
 * from the moment that the process begins to die until its parent reaps it. */
bool death_watch_check(struct death_watch *watch, bool wants_signal);

void death_watch_stop(struct death_watch *watch);
