#include "probe/checked_process.h"

#include "util/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static FILE *open_entry(pid_t pid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static char *read_link(pid_t pid, const char *name) {
    char path[64];
    char target[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? copy_bytes(target, (size_t)length) : NULL;
}

static void add_mapping(struct checked_process *process, const char *path) {
    static const char CARD[] = "/dev/nvidia";
    process->has_gpu_open |=
        starts_with(path, CARD) &&
        (isdigit((unsigned char)path[strlen(CARD)]) || starts_with(path + strlen(CARD), "-uvm"));
    process->has_rings |= starts_with(path, "/memfd:gpuwhy");
    if (!contains(base_name(path), ".so") ||
        (process->mapped.count && strcmp(*VEC_LAST(&process->mapped), path) == 0))
        return;
    VEC_PUSH(&process->mapped, copy_bytes(path, strlen(path)));
    const char *site = strstr(path, "-packages/");
    if (site)
        paths_add(&process->sites, path, (size_t)(strchr(site, '/') - path));
}

static void read_maps(struct checked_process *process, pid_t pid) {
    FILE *maps = open_entry(pid, "maps");
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (strchr(line, '/'))
            add_mapping(process, strchr(line, '/'));
    }
    if (maps)
        fclose(maps);
}

static void read_environment(struct checked_process *process, pid_t pid) {
    FILE *file = open_entry(pid, "environ");
    AUTO_FREE char *entry = NULL;
    bool is_preloaded = false;
    for (size_t size = 0; file && getdelim(&entry, &size, '\0', file) > 0;) {
        is_preloaded |= starts_with(entry, "LD_PRELOAD=") && contains(entry, "libgpuwhy");
        if (strchr(entry, '='))
            VEC_PUSH(&process->environment, copy_bytes(entry, strlen(entry)));
    }
    if (file)
        fclose(file);
    /* A process that sets its title writes over this memory. */
    if (!is_preloaded)
        texts_free(&process->environment);
}

static bool differs_from_own(pid_t pid, const char *name) {
    AUTO_FREE char *own = read_link(getpid(), name);
    AUTO_FREE char *other = read_link(pid, name);
    return own && other && strcmp(own, other) != 0;
}

/* The maps come last: if they are there, the process lived through the rest. */
bool checked_process_read(struct checked_process *process, pid_t pid) {
    process->program = read_link(pid, "exe");
    process->folder = read_link(pid, "cwd");
    process->has_own_files = differs_from_own(pid, "ns/mnt") || differs_from_own(pid, "root");
    read_environment(process, pid);
    read_maps(process, pid);
    return process->mapped.count > 0;
}

bool checked_process_is_preloaded(pid_t pid) {
    struct checked_process process = {0};
    read_environment(&process, pid);
    bool is_preloaded = process.environment.count > 0;
    checked_process_free(&process);
    return is_preloaded;
}

const char *checked_process_mapped(const struct checked_process *process, const char *prefix) {
    VEC_EACH (path, &process->mapped)
        if (starts_with(base_name(*path), prefix))
            return *path;
    return NULL;
}

void checked_process_imitate(const struct checked_process *process) {
    if (process->folder)
        (void)!chdir(process->folder);
    if (process->environment.count)
        clearenv();
    VEC_EACH (entry, &process->environment)
        putenv(*entry);
    if (process->visible)
        setenv("CUDA_VISIBLE_DEVICES", process->visible, 1);
    else
        unsetenv("CUDA_VISIBLE_DEVICES");
}

void checked_process_free(struct checked_process *process) {
    free(process->program);
    free(process->folder);
    free(process->visible);
    free(process->jax_platforms);
    free(process->load_error);
    texts_free(&process->environment);
    texts_free(&process->mapped);
    texts_free(&process->packages);
    texts_free(&process->sites);
    *process = (struct checked_process){0};
}
