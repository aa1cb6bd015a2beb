/* What the checks are about: one of a job's processes, or one that would be started from here. */
#pragma once

#include "util/paths.h"

#include <sys/types.h>

/* It owns its texts, any of which may be NULL. */
struct subject {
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
bool subject_read(struct subject *subject, pid_t pid);

/* Whether a process started with gpuwhy in its LD_PRELOAD. */
bool subject_is_preloaded(pid_t pid);

/* The first mapped file whose name starts so, or NULL. */
const char *subject_mapped(const struct subject *subject, const char *prefix);

/* In a check's own process: takes on the subject's folder and environment. */
void subject_imitate(const struct subject *subject);

void subject_free(struct subject *subject);
