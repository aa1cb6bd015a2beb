/* The command that `gpuwhy run` was given, run as if gpuwhy were not in between. */
#ifndef GPUWHY_CLI_CHILD_H
#define GPUWHY_CLI_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int signals; /* readable when child_check has something to do */
    bool ended;
    int status;
};

/* Returns 0, or the errno value that kept the command from starting. */
int child_start(struct child *child, char **command);

/* Passes signals on, and notices the command's end. */
void child_check(struct child *child);

/* Lets signals act on gpuwhy itself again. */
void child_release_signals(const struct child *child);

/* Dies of the signal that the command died of, or returns its exit status. */
int child_imitate_end(const struct child *child);

#endif
