#include "collect/machine/cpu_capacity.h"

#include "util/small_file.h"
#include "util/text.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define QUOTA_CHECK_PERIOD SECOND

/* The collector inherits the job's affinity. Asking for every core shows which ones the job's
 * cpuset would grant. */
static void find_permitted_cores(struct capacity_watch *watch) {
    cpu_set_t own;
    cpu_set_t permitted;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        return;
    memset(&permitted, 0xff, sizeof permitted);
    if (sched_setaffinity(0, sizeof permitted, &permitted) != 0 ||
        sched_getaffinity(0, sizeof permitted, &permitted) != 0)
        permitted = own;
    sched_setaffinity(0, sizeof own, &own);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        VEC_PUSH(&watch->permitted, CPU_ISSET(core, &permitted) != 0);
    watch->cores = (uint32_t)CPU_COUNT(&permitted);
}

static int64_t read_idle_time(const struct capacity_watch *watch) {
    enum { IDLE_COLUMN = 3, IOWAIT_COLUMN = 4 };
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return 0;
    int64_t ticks = 0;
    for (char line[512]; fgets(line, sizeof line, file) && starts_with(line, "cpu");) {
        char *rest = line + strlen("cpu");
        size_t core = isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : SIZE_MAX;
        if (core >= watch->permitted.count || !watch->permitted.items[core])
            continue;
        for (int column = 0; column <= IOWAIT_COLUMN; column++) {
            int64_t value = strtoll(rest, &rest, 10);
            ticks += column >= IDLE_COLUMN ? value : 0;
        }
    }
    fclose(file);
    return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

/* Processes can be moved to another group, and a quota changed, at any time. */
static void check_quota(struct capacity_watch *watch, struct client *const *clients, size_t count) {
    struct quota quota = {0};
    char groups[4096];
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        if (!read_small_file(groups, sizeof groups, "/proc/%d/cgroup", clients[i]->pid))
            continue;
        uint64_t hash = hash_bytes(groups, strlen(groups));
        if (hash != previous)
            quota_tighten(&quota, &watch->mounts, groups);
        previous = hash;
    }
    if (strcmp(quota.folder, watch->quota.folder) != 0 || quota.period != watch->quota.period)
        watch->throttled = quota_throttled(&quota);
    watch->quota = quota;
}

void capacity_poll(struct capacity_watch *watch, struct job_record *job,
                   struct client *const *clients, size_t count) {
    int64_t now = now_ns();
    if (!watch->polled_at) {
        find_permitted_cores(watch);
        watch->mounts = mounts_read(OWN_MOUNT_TABLE);
    }
    if (now >= watch->next_quota_check) {
        watch->next_quota_check = now + QUOTA_CHECK_PERIOD;
        check_quota(watch, clients, count);
    }
    int64_t spare = read_idle_time(watch) + clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t throttled = quota_throttled(&watch->quota);
    if (watch->polled_at && watch->cores)
        writer_event(
            &job->writer,
            &(struct event){.type = EVENT_CAPACITY,
                            .capacity = {watch->polled_at, now, MAX(spare - watch->spare, 0),
                                         MAX(throttled - watch->throttled, 0), watch->cores,
                                         watch->quota.millicores}});
    watch->polled_at = now;
    watch->spare = spare;
    watch->throttled = throttled;
}

void capacity_free(struct capacity_watch *watch) {
    VEC_FREE(&watch->permitted);
    mounts_free(&watch->mounts);
}
