/* Which build of a framework a folder holds, read from its files without importing it. For isolated
 * checks, so nothing is freed. */
#pragma once

#include "util/paths.h"

/* What a framework does about the libraries in NVIDIA's Python packages. */
enum wheel_use { WHEELS_IGNORED, WHEELS_FIRST, WHEELS_LAST };

struct installation {
    const struct framework *framework;
    const char *folder;
    const path_list *sites; /* the folders that Python imports from */
    const char *version;
    const char *cuda;  /* NULL for a CPU build, and empty if the version is not known */
    const char *cudnn; /* or NULL */
    bool is_for_other_gpu;
    path_list packages; /* NAME-VERSION of each that claims the folder */
    path_list linked;   /* the files that importing it loads */
    const char *opener; /* the file that opens further libraries by name, or NULL */
};

/* Each returns NULL if there is none. */
const char *read_source(const char *folder, const char *file);
const char *package_containing(const struct installation *installation, const char *part);
char *match_in_sites(const struct installation *installation, const char *pattern);
char *digits_after(const char *text, const char *mark);

/* The value of `name = 'value'` or `name: type = 'value'`. None and False count as no value. */
char *assigned_in(const char *source, const char *name);

/* Likewise for ('name', value) or 'name': value. */
char *listed_in(const char *source, const char *name);
