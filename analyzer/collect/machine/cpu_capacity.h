/* Watches how many cores the job could have, and how much of them is free. */
#pragma once

#include "collect/process/client.h"
#include "probe/cpu_quota.h"

struct capacity_watch {
    int64_t polled_at;
    int64_t spare;
    int64_t throttled;
    int64_t next_quota_check;
    struct quota quota;
    mount_table mounts;
    VEC(bool) permitted; /* by core */
    uint32_t cores;
};

void capacity_poll(struct capacity_watch *watch, struct job_record *job,
                   struct client *const *clients, size_t count);
void capacity_free(struct capacity_watch *watch);
