/* Which build of a framework a folder holds, read from its files without importing it. For isolated
 * checks. */
#pragma once

#include "probe/library_search.h"

struct installation {
    const struct framework *framework;
    const char *folder;
    const char *version;
    const char *cuda;  /* NULL for a CPU build, and empty if the version is not known */
    const char *cudnn; /* or NULL */
    bool is_for_other_gpu;
    path_list packages; /* NAME-VERSION of each that claims the folder */
    path_list linked;   /* the files that importing it loads */
    const char *opener; /* the file that opens further libraries by name, or NULL */
};

struct framework {
    const char *module;
    const char *package_pattern;
    enum wheel_use wheel_use;
    const char *const *opened; /* the stems of the libraries that it opens by name */
    bool (*read)(struct installation *installation, const path_list *sites);
};

/* Ends with an entry that has no module. */
extern const struct framework FRAMEWORKS[];

/* False if the folder is not a framework's package. */
bool framework_read(const char *folder, const path_list *sites, struct installation *installation);
