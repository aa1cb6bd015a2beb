#include "frameworks/packages.h"

#include "frameworks/list.h"
#include "util/map.h"
#include "util/memory.h"
#include "util/text.h"

#include <pthread.h>
#include <unistd.h>

const char *const PACKAGE_FOLDERS[] = {"/site-packages/", "/dist-packages/", NULL};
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

/* Where the outermost package of a file starts, if it is a checkout of a known library, or what
 * `pip install --target` left; or else 0. */
static size_t probe_for_package(const char *file) {
    const char *top = NULL;
    for (const char *end = strrchr(file, '/'); end > file && is_package_folder(file, end);) {
        end = memrchr(file, '/', (size_t)(end - file));
        top = end + 1;
    }
    return top && (frameworks_know_package(top) || has_install_record(file, top))
               ? (size_t)(top - file)
               : 0;
}

/* This is asked for each frame, and the file system may be remote. */
static const char *package_elsewhere(const char *file) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct map starts; /* by folder; plus one */
    if (file[0] != '/')
        return NULL;
    uint64_t folder = hash_bytes(file, (size_t)(base_name(file) - file));
    pthread_mutex_lock(&lock);
    if (!map_get(&starts, folder))
        map_put(&starts, folder, 1 + (uint32_t)probe_for_package(file));
    uint32_t start = map_get(&starts, folder) - 1;
    pthread_mutex_unlock(&lock);
    return start ? file + start : NULL;
}

const char *package_path(const char *file) {
    const char *path = past_folder(file, PACKAGE_FOLDERS);
    path = path ? path : past_folder(file, STANDARD_FOLDERS);
    if (!path && file[0] != '/' && frameworks_own_shortened_path(file))
        return file;
    return path ? path : package_elsewhere(file);
}

char *package_path_shortened(const char *path) {
    const char *folder = strchr(path, '/');
    bool is_deep = folder && strchr(folder + 1, '/') != strrchr(folder + 1, '/');
    return is_deep ? format_text("%.*s/…/%s", (int)(folder - path), path, base_name(path))
                   : format_text("%s", path);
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
