/* The CPU quota of a control group, in cgroup v1 or v2. */
#pragma once

#include "probe/mounts.h"

#include <limits.h>
#include <stdint.h>

struct quota {
    uint32_t millicores; /* 0 for none */
    int64_t period;
    char folder[PATH_MAX]; /* of the group that sets it */
};

/* Lowers `quota` to that of a process's group or of any above it. `groups` is the text of the
 * process's /proc/PID/cgroup. */
void quota_tighten(struct quota *quota, const mount_table *mounts, const char *groups);

/* The total length of the periods in which the quota has run out so far. */
int64_t quota_throttled(const struct quota *quota);
