/* The checks of `gpuwhy doctor`, on what a job that was started from here would find. */
#pragma once

#include "util/fact_list.h"

#include <stdint.h>

/* Adds the facts of a survey, and those that `checkup_read` takes besides. `python` is a command,
 * or NULL for the one on PATH. Each check may take up to `patience`. */
void checkup_run(const char *python, int64_t patience, struct fact_list *facts);
