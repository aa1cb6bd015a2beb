/* What a program or library asks of the dynamic loader. For isolated checks: nothing is freed. */
#pragma once

#include "util/paths.h"

struct elf_file {
    const char *path;
    struct Elf *elf;
    bool is_foreign; /* for another kind of processor, so that the loader passes over it */
    path_list needed;
    const char *rpath;
    const char *runpath;
    const struct elf_file *loaded_by;
};

/* NULL unless it is a whole ELF file. */
struct elf_file *elf_file_open(const char *path);

/* A symbol that `user` needs of its library `name` and `library` lacks, or NULL. A symbol without a
 * version does not say whose it is, so those count only if `other_copy` (or NULL) has them. */
const char *elf_file_lacking_symbol(const struct elf_file *user, const char *name,
                                    const struct elf_file *library,
                                    const struct elf_file *other_copy);

bool elf_file_has_constant(const struct elf_file *file, const char *text);
