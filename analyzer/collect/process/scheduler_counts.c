#include "collect/process/client_records.h"

#include "util/small_file.h"
#include "util/text.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define ENDED_THREADS_MAX 1024U
#define MAPPING_CHECK_PERIOD (2 * SECOND)
#define MAPPED_BYTES_MIN (1U << 20)

static const char *const SYSTEM_PLACES[] = {"/dev/", "/usr/lib", "/usr/bin/", "/memfd:", NULL};

static bool could_be_data(const char *path) {
    const char *name = base_name(path);
    return !matches_any(path, starts_with, SYSTEM_PLACES) && !ends_with(name, ".so") &&
           !contains(name, ".so.") && !starts_with(name, "python") && !ends_with(name, "(deleted)");
}

static void read_kernel_work(struct thread_counts *counts, pid_t pid, uint32_t tid) {
    enum { FAULTS_FIELD = 10, KERNEL_TIME_FIELD = 13 }; /* after the name */
    char text[512];
    read_small_file(text, sizeof text, "/proc/%d/task/%u/stat", pid, tid);
    const char *field = strrchr(text, ')');
    for (int i = 1; field && i <= KERNEL_TIME_FIELD && (field = strchr(field + 1, ' ')); i++) {
        if (i == FAULTS_FIELD)
            counts->major_faults = strtoull(field, NULL, 10);
        if (i == KERNEL_TIME_FIELD)
            counts->in_kernel = strtoll(field, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    }
}

static void read_affinity(struct usage *usage, uint32_t tid) {
    cpu_set_t set;
    if (sched_getaffinity((pid_t)tid, sizeof set, &set) != 0)
        return;
    usage->cores = (uint32_t)CPU_COUNT(&set);
    for (size_t core = 0, seen = 0; seen < usage->cores; core++) {
        uint64_t allowed = CPU_ISSET(core, &set) != 0;
        usage->affinity |= allowed << core % 64;
        seen += allowed;
    }
}

/* The kernel does not say which file a fault was in, so the largest possible data stands in. */
static uint32_t find_mapped_data(struct client *client, int64_t now) {
    if (now < client->next_mapping_check)
        return client->mapped_target;
    client->next_mapping_check = now + MAPPING_CHECK_PERIOD;
    char line[PATH_MAX + 128];
    char largest[sizeof line] = "";
    uint64_t largest_bytes = MAPPED_BYTES_MIN;
    snprintf(line, sizeof line, "/proc/%d/maps", client->pid);
    FILE *maps = fopen(line, "re");
    while (maps && fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16);
        uint64_t bytes = strtoull(rest + 1, NULL, 16) - start;
        const char *path = strchr(line, '/');
        if (path && bytes > largest_bytes && could_be_data(path)) {
            largest_bytes = bytes;
            snprintf(largest, sizeof largest, "%s", path);
        }
    }
    if (maps)
        fclose(maps);
    if (largest[0])
        client->mapped_target =
            targets_describe(&client->job->targets, &client->job->writer, largest).target;
    return client->mapped_target;
}

static struct thread_counts *counts_of(struct client *client, uint32_t tid, int64_t since) {
    uint32_t index = map_get(&client->counts_index, tid);
    if (!index) {
        index = (uint32_t)VEC_PUSH(&client->counts, (struct thread_counts){.time = since}) + 1;
        map_put(&client->counts_index, tid, index);
    }
    return &client->counts.items[index - 1];
}

static void poll_thread(struct client *client, uint32_t tid, int64_t since) {
    char text[96];
    if (!read_small_file(text, sizeof text, "/proc/%d/task/%u/schedstat", client->pid, tid))
        return;
    char *rest = NULL;
    struct thread_counts now = {.time = now_ns(), .running = strtoll(text, &rest, 10)};
    now.queued = strtoll(rest, NULL, 10);
    struct thread_counts *last = counts_of(client, tid, since);
    last->tid = now.tid = tid;
    last->seen_at = now.seen_at = now.time;
    if (now.running == last->running)
        return;
    /* The id has gone to a new thread. */
    if (now.running < last->running || now.queued < last->queued)
        *last = (struct thread_counts){.time = since};
    read_kernel_work(&now, client->pid, tid);

    struct usage usage = {
        .start = last->time,
        .end = now.time,
        .running = now.running - last->running,
        .queued = now.queued - last->queued,
        .in_kernel = MAX(now.in_kernel - last->in_kernel, 0),
        .thread = client_thread(client, tid),
        .major_faults = (uint32_t)(MAX(now.major_faults, last->major_faults) - last->major_faults)};
    *last = now;
    read_affinity(&usage, tid);
    if (usage.major_faults)
        usage.mapped_target = find_mapped_data(client, now.time);
    writer_event(&client->job->writer, &(struct event){.type = EVENT_USAGE, .usage = usage});
}

static void forget_ended_threads(struct client *client) {
    VEC_KEEP_IF(counts, &client->counts, counts->seen_at >= client->usage_polled_at);
    map_free(&client->counts_index);
    for (uint32_t i = 0; i < client->counts.count; i++)
        map_put(&client->counts_index, client->counts.items[i].tid, i + 1);
}

void usage_poll(struct client *client) {
    int64_t since =
        client->usage_polled_at ? client->usage_polled_at : client_process(client)->start;
    client->usage_polled_at = now_ns();
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", client->pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return;
    size_t live = 0;
    for (const struct dirent *task; (task = readdir(tasks)); live++)
        if (task->d_name[0] != '.')
            poll_thread(client, (uint32_t)strtoul(task->d_name, NULL, 10),
                        MIN(since, client->usage_polled_at));
    closedir(tasks);
    if (client->counts.count > live + ENDED_THREADS_MAX)
        forget_ended_threads(client);
}
