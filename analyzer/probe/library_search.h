/* Where the dynamic loader would find a library, worked out without loading it. For isolated
 * checks, once they have taken on the process's environment. */
#pragma once

#include "frameworks/installation.h"
#include "probe/checked_process.h"
#include "probe/elf_file.h"

struct library_search {
    const struct checked_process *process;
    const struct elf_file *program; /* or NULL */
    path_list wheel_folders;
    enum wheel_use wheel_use;
};

struct library_copy {
    const char *path;
    const char *variable; /* that led the loader to it, or NULL */
};

typedef VEC(struct library_copy) library_copies;

struct library_search library_search_start(const struct checked_process *process);

/* The distinct files of that name, the one that would be loaded first. `user` may be NULL. */
library_copies library_search_all(const struct library_search *search, const struct elf_file *user,
                                  const char *name);

/* A copy in a usual place where the loader does not look, or NULL. */
const char *library_search_elsewhere(const struct library_search *search, const char *name);
