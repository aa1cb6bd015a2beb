/* Signs that a job's work is done by a process which is not recorded. */
#ifndef GPUWHY_PROBE_OFFSPRING_H
#define GPUWHY_PROBE_OFFSPRING_H

#include "util/map.h"

#include <stdbool.h>
#include <sys/types.h>

struct offspring {
    bool has_driver; /* in one that lacks gpuwhy's library */
    bool has_courier;
    pid_t stray; /* the last one seen with the library and the driver, but not recorded here */
};

/* Whether a program, by its name, runs commands on another machine or in another environment. */
bool is_courier(const char *name);

/* Adds what a process's children show now, and the descendants of those that are not recorded. */
void offspring_look(struct offspring *offspring, pid_t pid, const struct map *recorded);

#endif
