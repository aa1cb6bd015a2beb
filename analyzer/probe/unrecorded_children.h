/* Signs that a job's work is done by a process which is not recorded. */
#pragma once

#include "util/map.h"

#include <stdbool.h>
#include <sys/types.h>

/* A process with the library and the driver that is not recorded here. */
struct stray {
    pid_t pid;
    int64_t cpu_ns;
};

struct unrecorded_children {
    bool has_driver; /* in one that lacks gpuwhy's library */
    bool has_remote_launcher;
    struct stray stray; /* the one that has run for longest */
};

/* Whether a program, by its name, runs commands on another machine or in another environment. */
bool is_remote_launcher(const char *name);

/* Adds what a process's children show now, and the descendants of those that are not recorded. */
void unrecorded_children_find(struct unrecorded_children *unrecorded, pid_t pid,
                              const struct map *recorded);
