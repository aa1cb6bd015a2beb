/* What the checks are about: one of a job's processes, or one that would be started from here. */
#pragma once

#include "util/paths.h"

#include <sys/types.h>

/* It owns its texts, any of which may be NULL. */
struct checked_process {
    char *program;
    char *folder;
    path_list environment; /* as it started; empty for that of this process */
    char *visible;         /* CUDA_VISIBLE_DEVICES */
    char *jax_platforms;
    path_list mapped;   /* shared objects */
    path_list packages; /* folders that may be frameworks, in order of import */
    path_list sites;    /* folders that Python imports from */
    char *load_error;   /* what the dynamic loader said, as in `shared_setup` */
    bool is_cuda_program;
    bool has_gpu_open;
    bool has_rings;     /* gpuwhy's */
    bool has_own_files; /* so that a path may mean something else here */
};

/* Reads what /proc has. False if the process has gone. */
bool checked_process_read(struct checked_process *process, pid_t pid);

/* Whether a process started with gpuwhy in its LD_PRELOAD. */
bool checked_process_is_preloaded(pid_t pid);

/* The first mapped file whose name starts so, or NULL. */
const char *checked_process_mapped(const struct checked_process *process, const char *prefix);

/* In a check's own process: takes on the process's folder and environment. */
void checked_process_imitate(const struct checked_process *process);

void checked_process_free(struct checked_process *process);
