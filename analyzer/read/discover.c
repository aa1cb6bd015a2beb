#include "read/discover.h"

#include "read/recording/recording.h"
#include "read/trace_folder.h"
#include "util/log.h"
#include "util/text.h"

#include <dirent.h>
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
    bool is_passed_over;
};

typedef VEC(struct found) found_list;

static int64_t modified_at(const struct stat *status) {
    return status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
}

/* HOST-PID. Listing any other folder could mean listing a data set. */
static bool is_named_for_collector(const char *folder) {
    const char *dash = strrchr(base_name(folder), '-');
    return dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")];
}

static void add_file(found_list *list, const char *path) {
    struct found found = {.path = format_text("%s", path)};
    found.problem = source_open(&found.source, path).problem;
    struct stat status;
    if (!found.problem)
        found.time = found.source.header.start_realtime;
    else if (stat(path, &status) == 0)
        found.time = modified_at(&status);
    VEC_PUSH(list, found);
}

/* Returns whether the folder is a collector's. With its events lost, its summary still serves. */
static bool add_collectors_file(found_list *list, const char *folder) {
    static const char *const NAMES[] = {EVENTS_FILE, SUMMARY_FILE};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        AUTO_FREE char *path = join_path(folder, NAMES[i]);
        if (access(path, F_OK) == 0) {
            add_file(list, path);
            return true;
        }
    }
    return false;
}

/* Files that were taken out of their folders count only at the top. Returns 0 or an errno value. */
static int search(found_list *list, const char *folder, int depth) {
    if (add_collectors_file(list, folder))
        return 0;
    char *events = join_path(folder, EVENTS_FILE);
    struct stat status;
    if ((depth == SEARCH_DEPTH || is_named_for_collector(folder)) && parts_lie_beside(events) &&
        stat(folder, &status) == 0) {
        VEC_PUSH(list, (struct found){
                           .path = events,
                           .problem = format_text(
                               "it is missing, and the parts beside it cannot be read without it"),
                           .time = modified_at(&status)});
        return 0;
    }
    free(events);
    DIR *listing = depth ? opendir(folder) : NULL;
    if (!listing)
        return depth ? errno : 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        bool is_loose =
            depth == SEARCH_DEPTH && entry->d_type != DT_DIR && ends_with(entry->d_name, ".gpuwhy");
        if (entry->d_name[0] == '.' || (entry->d_type == DT_REG && !is_loose))
            continue;
        AUTO_FREE char *child = join_path(folder, entry->d_name);
        if (is_loose)
            add_file(list, child);
        else
            search(list, child, depth - 1);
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

DEFINE_ORDER(compare_paths, struct found, strcmp(a->path, b->path))

/* An unreadable newest recording is an error: falling back to an older one would mislead. So this
 * is NULL unless some file of the `newest` can be read. */
static const struct found *find_newest_job(const found_list *list, const struct found **newest) {
    *newest = NULL;
    VEC_EACH (found, list)
        if (!found->is_passed_over && (!*newest || found->time > (*newest)->time))
            *newest = found;
    const struct found *readable = NULL;
    VEC_EACH (found, list)
        if (*newest && !found->is_passed_over && !found->problem &&
            in_same_recording(found, *newest) && (!readable || found->time > readable->time))
            readable = found;
    return readable;
}

static bool job_has_gpu_work(const found_list *list, const struct found *member) {
    VEC_EACH (found, list)
        if (!found->problem && in_same_job(found, member) &&
            (found->source.trace_format || recording_has_gpu_work(&found->source, NULL)))
            return true;
    return false;
}

/* A later program that merely inherited the preload must not hide the training run. */
static void pass_over_jobs_without_gpu(found_list *list) {
    const struct found *newest = NULL;
    const struct found *job = find_newest_job(list, &newest);
    for (; job && list->count > 1 && !job_has_gpu_work(list, job);
         job = find_newest_job(list, &newest))
        VEC_EACH (found, list)
            found->is_passed_over |= !found->problem && in_same_job(found, job);
    VEC_EACH (found, list)
        found->is_passed_over &= job != NULL;
}

static bool take_newest_job(struct inputs *inputs, found_list *list, enum wanted_job wanted) {
    VEC_SORT(list, compare_paths);
    if (wanted == JOB_WITH_GPU_WORK)
        pass_over_jobs_without_gpu(list);
    const struct found *newest = NULL;
    const struct found *readable = find_newest_job(list, &newest);
    VEC_EACH (found, list) {
        char *title = NULL;
        if (newest && found->problem && in_same_recording(found, newest)) {
            log_message("%s: %s", found->path, found->problem);
            VEC_PUSH(&inputs->unreadable, format_text("%s", found->path));
        } else if (!readable || found->problem) {
            continue;
        } else if (in_same_job(found, readable)) {
            inputs_add(inputs, &found->source);
        } else if (found->is_passed_over) {
            recording_has_gpu_work(&found->source, &title);
            inputs_pass_over(inputs, &found->source, PASSED_WITHOUT_GPU, title);
        } else if (began_together(found, readable)) {
            VEC_PUSH(&inputs->neighbours, found->source);
            found->source.path = NULL;
        } else {
            inputs_pass_over(inputs, &found->source, PASSED_OTHER_JOB, NULL);
        }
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

static bool discover_path(struct inputs *inputs, const char *path, bool was_named,
                          enum wanted_job wanted) {
    found_list list = {0};
    struct stat status;
    int error = stat(path, &status) == 0 ? 0 : errno;
    if (!error && S_ISDIR(status.st_mode))
        error = search(&list, path, SEARCH_DEPTH);
    else if (!error)
        add_file(&list, path);
    if (error)
        log_message("%s: %s", path, strerror(error));
    else if (!list.count && !was_named)
        log_message(
            "no recording in the current folder; name a recording or a trace, or make one with "
            "'gpuwhy run -- COMMAND'");
    bool taken = list.count ? take_newest_job(inputs, &list, wanted)
                            : !error && was_named && trace_folder_add(inputs, path);
    free_found(&list);
    return taken;
}

bool inputs_discover(struct inputs *inputs, char *const *paths, size_t count,
                     enum wanted_job wanted) {
    *inputs = (struct inputs){0};
    bool found = count || discover_path(inputs, ".", false, wanted);
    for (size_t i = 0; found && i < count; i++)
        found = discover_path(inputs, paths[i], true, wanted);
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
