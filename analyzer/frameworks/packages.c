#include "frameworks/packages.h"

#include "frameworks/list.h"
#include "util/memory.h"
#include "util/text.h"

#include <unistd.h>

static const char *const PACKAGE_FOLDERS[] = {"/site-packages/", "/dist-packages/", NULL};
static const char *const STANDARD_FOLDERS[] = {"/lib/python3.", "/lib/python3/", "/lib64/python3.",
                                               NULL};

/* The folders above an environment are the user's, and may be called anything. */
static const char *past_folder(const char *file, const char *const *starts) {
    for (; *starts; starts++) {
        const char *at = strstr(file, *starts);
        at = at ? strchr(at + strlen(*starts) - 1, '/') : NULL;
        if (at)
            return at + 1;
    }
    return NULL;
}

static bool is_package_folder(const char *file, const char *end) {
    AUTO_FREE char *marker = format_text("%.*s/__init__.py", (int)(end - file), file);
    return access(marker, F_OK) == 0;
}

static bool has_install_record(const char *file, const char *name) {
    AUTO_FREE char *folder = format_text("%.*s", (int)(name - file), file);
    AUTO_FREE char *pattern = format_text("%.*s-*.dist-info", (int)strcspn(name, "/*?[{"), name);
    AUTO_FREE char *record = path_first_match(folder, pattern);
    return record != NULL;
}

/* A checkout of a known library, or what `pip install --target` left. */
static const char *package_elsewhere(const char *file) {
    const char *top = NULL;
    for (const char *end = strrchr(file, '/'); file[0] == '/' && end > file;) {
        if (!is_package_folder(file, end))
            break;
        end = memrchr(file, '/', (size_t)(end - file));
        top = end + 1;
    }
    return top && (frameworks_know_package(top) || has_install_record(file, top)) ? top : NULL;
}

const char *package_path(const char *file) {
    const char *path = past_folder(file, PACKAGE_FOLDERS);
    path = path ? path : past_folder(file, STANDARD_FOLDERS);
    if (!path && file[0] != '/' && frameworks_own_shortened_path(file))
        return file;
    return path ? path : package_elsewhere(file);
}

bool package_is_standard(const char *file) {
    return !past_folder(file, PACKAGE_FOLDERS) && past_folder(file, STANDARD_FOLDERS);
}

bool packages_are_same(const char *first_file, const char *second_file) {
    const char *first = package_path(first_file);
    const char *second = package_path(second_file);
    return first && second && strncmp(first, second, strcspn(first, "/") + 1) == 0;
}

bool package_is_public(const char *file) {
    const char *installed = past_folder(file, PACKAGE_FOLDERS);
    return installed ? frameworks_is_public(installed) : package_is_standard(file);
}
