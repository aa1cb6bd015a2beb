/* The command that `gpuwhy run` was given, run as if gpuwhy were not in between. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Neither WIFEXITED nor WIFSIGNALED: the command's parent was killed before it could say. */
#define CHILD_STATUS_UNKNOWN (-1)

struct child {
    pid_t pid;
    int signals; /* readable when child_check has something to do, or -1 */
    int pidfd;
    bool ended;
    int status;
};

/* Returns 0, or the errno value that kept the command from starting. On success it returns in a new
 * process, which has no standard input or output and whose fate cannot touch the command. The
 * calling process stays behind as the supervisor, and ends as the command does. `command` is the
 * tail of main's argv. */
int child_start(struct child *child, char **command);

/* Notices the command's end. */
void child_check(struct child *child);

void child_stop_watching(const struct child *child);
