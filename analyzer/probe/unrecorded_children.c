#include "probe/unrecorded_children.h"

#include "probe/checked_process.h"
#include "util/process.h"
#include "util/small_file.h"

#include <stdio.h>

#define PROCESSES_MAX 256U

typedef VEC(pid_t) pid_list;

bool is_remote_launcher(const char *name) {
    static const char *const LAUNCHERS[] = {"apptainer",   "bsub",   "docker", "enroot", "kubectl",
                                            "pdsh",        "podman", "qsub",   "ray",    "sbatch",
                                            "singularity", "srun",   "ssh",    "su",     "sudo"};
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++)
        if (strcmp(name, LAUNCHERS[i]) == 0)
            return true;
    return false;
}

/* Each thread lists only those that it started. */
static void add_children(pid_list *list, pid_t pid) {
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/task", pid);
    path_list threads = {0};
    paths_add_matches(&threads, text, "*");
    VEC_EACH (thread, &threads) {
        if (!read_small_file(text, sizeof text, "%s/children", *thread))
            continue;
        char *rest = text;
        for (long child; list->count < PROCESSES_MAX && (child = strtol(rest, &rest, 10)) > 0;)
            VEC_PUSH(list, (pid_t)child);
    }
    texts_free(&threads);
}

/* Such a child has its parent's libraries, and joins only at its first hook. */
static bool is_bare_fork(pid_t pid) {
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    char text[512];
    const char *fields =
        read_small_file(text, sizeof text, "/proc/%d/stat", pid) ? strrchr(text, ')') : NULL;
    for (int i = 0; fields && i < 7; i++)
        fields = strchr(fields + 1, ' ');
    return !fields || (strtoul(fields, NULL, 10) & FORKED_WITHOUT_EXEC);
}

void unrecorded_children_find(struct unrecorded_children *unrecorded, pid_t pid,
                              const struct map *recorded) {
    AUTO_FREE pid_list queue = {0};
    if (map_get(recorded, (uint64_t)pid))
        add_children(&queue, pid);
    else
        VEC_PUSH(&queue, pid);
    for (size_t i = 0; i < queue.count; i++) {
        pid_t child = queue.items[i];
        char name[32];
        if (read_small_file(name, sizeof name, "/proc/%d/comm", child)) {
            name[strcspn(name, "\n")] = '\0';
            unrecorded->has_remote_launcher |= is_remote_launcher(name);
        }
        if (map_get(recorded, (uint64_t)child))
            continue;
        struct checked_process process = {0};
        checked_process_read(&process, child);
        bool has_driver = checked_process_mapped(&process, "libcuda.so") != NULL;
        if (!checked_process_is_preloaded(child))
            unrecorded->has_driver |= has_driver && !process.has_rings;
        else if (has_driver && !is_bare_fork(child) &&
                 process_cpu_ns(child) > unrecorded->stray.cpu_ns)
            unrecorded->stray = (struct stray){child, process_cpu_ns(child)};
        add_children(&queue, child);
        checked_process_free(&process);
    }
}
