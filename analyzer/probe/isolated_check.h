/* Runs a check in a child process, since drivers crash and hang, and so do network filesystems. The
 * child is short-lived, so a check need not free what it allocates. */
#pragma once

#include "util/fact_list.h"

#include <stdbool.h>
#include <stdint.h>

enum isolation { ISOLATION_FINISHED, ISOLATION_FAILED, ISOLATION_CRASHED, ISOLATION_TIMED_OUT };

typedef void (*isolated_check)(const void *input, struct fact_list *facts);

/* Adds to `facts` those that the check found, or had saved when it was cut short. */
enum isolation isolate(isolated_check check, const void *input, int64_t deadline,
                       struct fact_list *facts);

/* For a check, before a step that it may not survive. */
void isolate_save(struct fact_list *facts);

/* For a check: turns into a command, given by its path, whose output stands for the facts. */
_Noreturn void isolate_become(const char *const *command);

/* Runs such a command alone. */
enum isolation isolate_command(const char *const *command, int64_t deadline,
                               struct fact_list *output);
