#include "read/trace_folder.h"

#include "util/log.h"
#include "util/paths.h"
#include "util/text.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* In the order that puts rank2 before rank10. */
static void list_folder(const char *folder, path_list *files, path_list *folders) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    for (int i = 0; i < count; i++) {
        char *path = join_path(folder, entries[i]->d_name);
        struct stat status;
        bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_folder && !folders)
            free(path);
        else
            VEC_PUSH(is_folder ? folders : files, path);
        free(entries[i]);
    }
    free((void *)entries);
}

static bool has_sibling(const char *path, size_t stem, const char *ending) {
    AUTO_FREE char *sibling = format_text("%.*s%s", (int)stem, path, ending);
    return access(sibling, F_OK) == 0;
}

static bool was_exported(const char *path) {
    size_t stem = stem_length(path);
    return has_sibling(path, stem, ".sqlite") || has_sibling(path, stem, ".sqlite.gz");
}

enum find { FOUND_NOTHING, FOUND_POSSIBLE_TRACE, FOUND_TRACE };

/* A trace that was unpacked beside its original counts once. */
static enum find add_file(struct inputs *inputs, const char *path) {
    if (has_sibling(path, strlen(path), ".gz"))
        return FOUND_NOTHING;
    struct source source;
    struct outcome outcome = source_open(&source, path);
    if (outcome.problem) {
        outcome.is_foreign &= !source.needs_export || was_exported(path);
        inputs_leave_out(inputs, path, outcome);
        return FOUND_NOTHING;
    }
    source.was_found = true;
    inputs_add(inputs, &source);
    free(source.path);
    return source.may_be_no_trace ? FOUND_POSSIBLE_TRACE : FOUND_TRACE;
}

static enum find add_files(struct inputs *inputs, path_list *files) {
    enum find found = FOUND_NOTHING;
    VEC_EACH (path, files) {
        enum find find = add_file(inputs, *path);
        found = MAX(found, find);
        free(*path);
    }
    VEC_FREE(files);
    return found;
}

bool trace_folder_add(struct inputs *inputs, const char *folder) {
    path_list files = {0};
    AUTO_FREE path_list folders = {0};
    list_folder(folder, &files, &folders);
    enum find at_top = add_files(inputs, &files);
    VEC_EACH (path, &folders) {
        if (at_top != FOUND_TRACE)
            list_folder(*path, &files, NULL);
        free(*path);
    }
    bool found = add_files(inputs, &files) != FOUND_NOTHING || at_top != FOUND_NOTHING;
    if (!found)
        log_message("%s: no recording or readable trace in this folder", folder);
    return found;
}
