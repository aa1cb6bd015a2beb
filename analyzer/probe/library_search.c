#include "probe/library_search.h"

#include "util/text.h"

#include <stdio.h>
#include <unistd.h>

#define CACHE_PATH "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_BYTES_MAX (16U << 20)
#define CACHE_HEADER_BYTES 48U
#define DEFAULT_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib"

struct cache_entry {
    int32_t flags;
    uint32_t name;
    uint32_t path;
    uint32_t unused[3];
};

struct library_search library_search_start(const struct checked_process *process) {
    struct library_search search = {process, NULL, {0}, WHEELS_IGNORED};
    if (process->program)
        search.program = elf_file_open(process->program);
    VEC_EACH (site, &process->sites)
        paths_add_matches(&search.wheel_folders, *site, "nvidia/*/lib");
    return search;
}

static void consider(library_copies *copies, const char *path, const char *variable) {
    if (access(path, R_OK) != 0)
        return;
    VEC_EACH (copy, copies)
        if (is_same_file(copy->path, path))
            return;
    const struct elf_file *file = elf_file_open(path);
    if (!file || !file->is_foreign)
        VEC_PUSH(copies, (struct library_copy){path, variable});
}

static char *expand_origin(char *folder, const struct elf_file *owner) {
    static const char *const FORMS[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; owner && i < COUNT_OF(FORMS); i++)
        if (starts_with(folder, FORMS[i]))
            return format_text("%s%s", path_parent(owner->path), folder + strlen(FORMS[i]));
    return folder;
}

/* The folder's links and dots are resolved, but not the file's, whose name says which it is. */
static void search_folder(library_copies *copies, const char *folder, const char *name,
                          const char *variable) {
    AUTO_FREE char *real = realpath(folder, NULL);
    if (real)
        consider(copies, join_path(real, name), variable);
}

static void search_list(library_copies *copies, const char *list, const struct elf_file *owner,
                        const char *name, const char *variable) {
    path_list folders = {0};
    paths_add_split(&folders, list, ":");
    VEC_EACH (folder, &folders)
        search_folder(copies, expand_origin(*folder, owner), name, variable);
}

static const char *read_cache(size_t *bytes) {
    static char *text;
    static size_t length;
    FILE *file = text ? NULL : fopen(CACHE_PATH, "re");
    if (file) {
        text = allocate(CACHE_BYTES_MAX + 1);
        length = fread(text, 1, CACHE_BYTES_MAX, file);
        fclose(file);
    }
    /* Older systems put a table of the previous format first. */
    const char *table = text ? memmem(text, length, CACHE_MAGIC, strlen(CACHE_MAGIC)) : NULL;
    *bytes = table ? length - (size_t)(table - text) : 0;
    return table;
}

static void search_cache(library_copies *copies, const char *name) {
    size_t bytes = 0;
    const char *table = read_cache(&bytes);
    if (!table || bytes < CACHE_HEADER_BYTES)
        return;
    uint32_t count = 0;
    memcpy(&count, table + strlen(CACHE_MAGIC), sizeof count);
    struct cache_entry entry;
    for (size_t i = 0; i < count && CACHE_HEADER_BYTES + (i + 1) * sizeof entry <= bytes; i++) {
        memcpy(&entry, table + CACHE_HEADER_BYTES + i * sizeof entry, sizeof entry);
        if (entry.name < bytes && entry.path < bytes && strcmp(table + entry.name, name) == 0)
            consider(copies, table + entry.path, NULL);
    }
}

/* The file behind a name such as libcudart.so.13 is called libcudart.so.13.0.96. */
static bool answers_to(const char *path, const char *name) {
    const char *file = base_name(path);
    return starts_with(file, name) && (!file[strlen(name)] || file[strlen(name)] == '.');
}

static void search_loaded(library_copies *copies, const struct checked_process *process,
                          const char *name) {
    path_list preloads = {0};
    paths_add_split(&preloads, getenv("LD_PRELOAD"), ": ");
    VEC_EACH (path, &preloads)
        if (strchr(*path, '/') && answers_to(*path, name))
            consider(copies, *path, "LD_PRELOAD");
    /* Of two copies the first loaded keeps the name, and files are mapped from the top down. */
    for (size_t i = process->mapped.count; i-- > 0;)
        if (answers_to(process->mapped.items[i], name))
            consider(copies, process->mapped.items[i], NULL);
}

static void search_wheels(library_copies *copies, const struct library_search *search,
                          const char *name) {
    VEC_EACH (folder, &search->wheel_folders)
        search_folder(copies, *folder, name, NULL);
}

/* RPATH is inherited from whoever loaded a file, and a RUNPATH turns it off. */
static void search_rpaths(library_copies *copies, const struct elf_file *program,
                          const struct elf_file *user, const char *name) {
    if (user && user->runpath)
        return;
    for (const struct elf_file *file = user; file; file = file->loaded_by)
        if (!file->runpath)
            search_list(copies, file->rpath, file, name, NULL);
    if (program && !program->runpath)
        search_list(copies, program->rpath, program, name, NULL);
}

library_copies library_search_all(const struct library_search *search, const struct elf_file *user,
                                  const char *name) {
    library_copies copies = {0};
    if (strchr(name, '/')) {
        consider(&copies, name, NULL);
        return copies;
    }
    search_loaded(&copies, search->process, name);
    if (search->wheel_use == WHEELS_FIRST)
        search_wheels(&copies, search, name);
    search_rpaths(&copies, search->program, user, name);
    search_list(&copies, getenv("LD_LIBRARY_PATH"), NULL, name, "LD_LIBRARY_PATH");
    if (user)
        search_list(&copies, user->runpath, user, name, NULL);
    search_cache(&copies, name);
    search_list(&copies, DEFAULT_FOLDERS, NULL, name, NULL);
    if (search->wheel_use == WHEELS_LAST)
        search_wheels(&copies, search, name);
    return copies;
}

const char *library_search_elsewhere(const struct library_search *search, const char *name) {
    static const char *const PREFIXES[] = {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    path_list folders = {0};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (getenv(PREFIXES[i]))
            paths_add_matches(&folders, getenv(PREFIXES[i]), "{lib,lib64}");
    paths_add_matches(&folders, "/usr/local", "{cuda*,nvidia}/{lib,lib64}");
    paths_add_matches(&folders, "/usr/lib", "wsl/lib");
    library_copies copies = {0};
    search_wheels(&copies, search, name);
    VEC_EACH (folder, &folders)
        search_folder(&copies, *folder, name, NULL);
    return copies.count ? copies.items[0].path : NULL;
}
