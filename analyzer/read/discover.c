#include "read/discover.h"

#include "read/trace_folder.h"
#include "util/log.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder of recordings, a recording, and a collector's folder inside it. */
#define SEARCH_DEPTH 2
#define START_SPREAD_MAX (600 * SECOND)
/* A new file is empty until its header has been written. */
#define CREATION_MAX (5 * SECOND)

struct found {
    char *path;
    char *problem; /* NULL if `source` is open */
    struct source source;
    int64_t time;
};

typedef VEC(struct found) found_list;

static void add_file(found_list *list, char *path) {
    struct found found = {.path = path};
    found.problem = source_open(&found.source, path).problem;
    struct stat status;
    if (!found.problem)
        found.time = found.source.header.start_realtime;
    else if (stat(path, &status) == 0)
        found.time = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
    VEC_PUSH(list, found);
}

/* Returns 0 or an errno value. */
static int search(found_list *list, const char *folder, int depth) {
    static const char *const FILES[] = {EVENTS_FILE, SUMMARY_FILE};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        char *file = join_path(folder, FILES[i]);
        if (access(file, F_OK) == 0) {
            add_file(list, file);
            return 0;
        }
        free(file);
    }
    DIR *listing = depth ? opendir(folder) : NULL;
    if (!listing)
        return depth ? errno : 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_REG)
            continue;
        char *child = join_path(folder, entry->d_name);
        search(list, child, depth - 1);
        free(child);
    }
    closedir(listing);
    return 0;
}

/* The length of the path of the recording that an events file belongs to. */
static size_t recording_length(const char *path) {
    size_t length = (size_t)(base_name(path) - path);
    length -= length > 0;
    while (length > 0 && path[length - 1] != '/')
        length--;
    return length;
}

static bool in_same_recording(const struct found *a, const struct found *b) {
    size_t length = recording_length(a->path);
    return length == recording_length(b->path) && strncmp(a->path, b->path, length) == 0;
}

static bool began_together(const struct found *a, const struct found *b) {
    return llabs(a->time - b->time) < START_SPREAD_MAX;
}

/* A launcher may give one id to several runs, so the parts must also have begun about together. */
static bool in_same_job(const struct found *a, const struct found *b) {
    const char mark[] = {SESSION_PART_MARK, '\0'};
    const char *first = a->source.header.job;
    const char *second = b->source.header.job;
    size_t length = strcspn(first, mark);
    return length == strcspn(second, mark) && strncmp(first, second, length) == 0 &&
           began_together(a, b);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(((const struct found *)left)->path, ((const struct found *)right)->path);
}

/* An unreadable newest recording is an error: falling back to an older one would mislead. */
static bool take_newest_job(struct inputs *inputs, found_list *list, bool mention_others) {
    VEC_SORT(list, compare_paths);
    const struct found *newest = &list->items[0];
    VEC_EACH (found, list)
        if (found->time > newest->time)
            newest = found;
    const struct found *readable = NULL;
    VEC_EACH (found, list)
        if (!found->problem && in_same_recording(found, newest) &&
            (!readable || found->time > readable->time))
            readable = found;
    size_t others = 0;
    VEC_EACH (found, list) {
        if (found->problem && in_same_recording(found, newest)) {
            log_message("%s: %s", found->path, found->problem);
            inputs->some_unreadable = true;
        } else if (readable && !found->problem && in_same_job(found, readable)) {
            inputs_add(inputs, &found->source);
        } else {
            others++;
            if (readable && !found->problem && began_together(found, readable)) {
                VEC_PUSH(&inputs->neighbours, found->source);
                found->source.path = NULL;
            }
        }
    }
    if (readable && others && mention_others) {
        inputs->passed_over += others;
        free(inputs->newest);
        inputs->newest = format_text("%s", readable->path);
    }
    return readable != NULL;
}

static void free_found(found_list *list) {
    VEC_EACH (found, list) {
        free(found->path);
        free(found->problem);
        free(found->source.path);
    }
    VEC_FREE(list);
}

static bool discover_path(struct inputs *inputs, const char *path, bool was_named) {
    found_list list = {0};
    struct stat status;
    int error = stat(path, &status) == 0 ? 0 : errno;
    if (!error && S_ISDIR(status.st_mode))
        error = search(&list, path, SEARCH_DEPTH);
    else if (!error)
        add_file(&list, copy_bytes(path, strlen(path)));
    if (error)
        log_message("%s: %s", path, strerror(error));
    else if (!list.count && !was_named)
        log_message(
            "no recording in the current folder; name a recording or a trace, or make one with "
            "'gpuwhy run -- COMMAND'");
    bool taken = list.count ? take_newest_job(inputs, &list, was_named)
                            : !error && was_named && trace_folder_add(inputs, path);
    free_found(&list);
    return taken;
}

bool inputs_discover(struct inputs *inputs, char *const *paths, size_t count) {
    *inputs = (struct inputs){0};
    bool found = count || discover_path(inputs, ".", false);
    for (size_t i = 0; found && i < count; i++)
        found = discover_path(inputs, paths[i], true);
    if (!found)
        inputs_free(inputs);
    return found;
}

bool inputs_are_awaited(const char *path, int64_t after) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT;
    if (!S_ISDIR(status.st_mode))
        return after != 0;
    found_list list = {0};
    bool is_awaited = search(&list, path, SEARCH_DEPTH) == 0;
    int64_t now = clock_ns(CLOCK_REALTIME);
    bool has_newer = false;
    bool is_being_made = false;
    VEC_EACH (found, &list) {
        has_newer |= found->time > after;
        is_being_made |= found->problem && llabs(now - found->time) < CREATION_MAX;
    }
    free_found(&list);
    return is_awaited && (!has_newer || is_being_made);
}
