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

static void add_mapping(struct subject *subject, const char *path) {
    static const char CARD[] = "/dev/nvidia";
    subject->has_gpu_open |=
        starts_with(path, CARD) &&
        (isdigit((unsigned char)path[strlen(CARD)]) || starts_with(path + strlen(CARD), "-uvm"));
    subject->has_rings |= starts_with(path, "/memfd:gpuwhy");
    if (!contains(base_name(path), ".so") ||
        (subject->mapped.count && strcmp(*VEC_LAST(&subject->mapped), path) == 0))
        return;
    VEC_PUSH(&subject->mapped, copy_bytes(path, strlen(path)));
    const char *site = strstr(path, "-packages/");
    if (site)
        paths_add(&subject->sites, path, (size_t)(strchr(site, '/') - path));
}

static void read_maps(struct subject *subject, pid_t pid) {
    FILE *maps = open_entry(pid, "maps");
    char *line = NULL;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (strchr(line, '/'))
            add_mapping(subject, strchr(line, '/'));
    }
    free(line);
    if (maps)
        fclose(maps);
}

static void read_environment(struct subject *subject, pid_t pid) {
    FILE *file = open_entry(pid, "environ");
    char *entry = NULL;
    bool is_preloaded = false;
    for (size_t size = 0; file && getdelim(&entry, &size, '\0', file) > 0;) {
        is_preloaded |= starts_with(entry, "LD_PRELOAD=") && contains(entry, "libgpuwhy");
        if (strchr(entry, '='))
            VEC_PUSH(&subject->environment, copy_bytes(entry, strlen(entry)));
    }
    free(entry);
    if (file)
        fclose(file);
    /* A process that sets its title writes over this memory. */
    if (!is_preloaded)
        paths_free(&subject->environment);
}

static bool differs_from_own(pid_t pid, const char *name) {
    char *own = read_link(getpid(), name);
    char *other = read_link(pid, name);
    bool differs = own && other && strcmp(own, other) != 0;
    free(own);
    free(other);
    return differs;
}

/* The maps come last: if they are there, the process lived through the rest. */
bool subject_read(struct subject *subject, pid_t pid) {
    subject->program = read_link(pid, "exe");
    subject->folder = read_link(pid, "cwd");
    subject->has_own_files = differs_from_own(pid, "ns/mnt") || differs_from_own(pid, "root");
    read_environment(subject, pid);
    read_maps(subject, pid);
    return subject->mapped.count > 0;
}

bool subject_is_preloaded(pid_t pid) {
    struct subject subject = {0};
    read_environment(&subject, pid);
    bool is_preloaded = subject.environment.count > 0;
    subject_free(&subject);
    return is_preloaded;
}

const char *subject_mapped(const struct subject *subject, const char *prefix) {
    VEC_EACH (path, &subject->mapped)
        if (starts_with(base_name(*path), prefix))
            return *path;
    return NULL;
}

void subject_imitate(const struct subject *subject) {
    if (subject->folder)
        (void)!chdir(subject->folder);
    if (subject->environment.count)
        clearenv();
    VEC_EACH (entry, &subject->environment)
        putenv(*entry);
    if (subject->visible)
        setenv("CUDA_VISIBLE_DEVICES", subject->visible, 1);
    else
        unsetenv("CUDA_VISIBLE_DEVICES");
}

void subject_free(struct subject *subject) {
    free(subject->program);
    free(subject->folder);
    free(subject->visible);
    free(subject->jax_platforms);
    free(subject->load_error);
    paths_free(&subject->environment);
    paths_free(&subject->mapped);
    paths_free(&subject->packages);
    paths_free(&subject->sites);
    *subject = (struct subject){0};
}
