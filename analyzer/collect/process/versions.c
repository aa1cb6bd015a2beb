#include "collect/process/versions.h"

#include "frameworks/list.h"
#include "util/text.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>

#define FOLDERS_MAX 8U

static const struct {
    const char *file;
    const char *name;
    long least_major; /* below it, the number is only that of the interface, as in libcuda.so.1 */
} LIBRARIES[] = {
    {"libcuda", "driver", 100},
    {"libcudart", "cuda_runtime", 0},
    {"libcudnn", "cudnn", 0},
    {"libnccl", "nccl", 0},
};

/* Takes the text over. */
static void add_once(path_list *list, char *text) {
    paths_add(list, text, strlen(text));
    free(text);
}

static int version_length(const char *text) {
    int length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr(".+_!", text[length])))
        length++;
    return isdigit((unsigned char)text[0]) ? length : 0;
}

/* A wheel's private copy has a hash after its name: libcudart-d0da41ae.so.11.0. */
static void add_library(path_list *lines, const char *file) {
    const char *suffix = strstr(file, ".so.");
    const char *version = suffix ? suffix + strlen(".so.") : "";
    int length = version_length(version);
    size_t stem = strcspn(file, ".-");
    for (size_t i = 0; length && i < COUNT_OF(LIBRARIES); i++)
        if (stem == strlen(LIBRARIES[i].file) && starts_with(file, LIBRARIES[i].file) &&
            strtol(version, NULL, 10) >= LIBRARIES[i].least_major)
            add_once(lines, format_text("%s=%.*s", LIBRARIES[i].name, length, version));
}

static void add_folder(path_list *folders, const char *path) {
    const char *found = strstr(path, "/site-packages/");
    found = found ? found : strstr(path, "/dist-packages/");
    if (found && folders->count < FOLDERS_MAX)
        paths_add(folders, path, (size_t)(strchr(found + 1, '/') - path));
}

static path_list read_maps(const char *maps_path) {
    path_list files = {0};
    FILE *maps = fopen(maps_path, "re");
    if (!maps)
        return files;
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        const char *path = strchr(line, '/');
        if (path)
            VEC_PUSH(&files, copy_bytes(path, strcspn(path, "\n")));
    }
    fclose(maps);
    return files;
}

/* An installed package leaves a folder called NAME-VERSION.dist-info. */
static void add_package(path_list *lines, const char *entry) {
    if (!ends_with(entry, ".dist-info"))
        return;
    AUTO_FREE char *name = copy_bytes(entry, stem_length(entry));
    char *version = strchr(name, '-');
    if (version) {
        *version++ = '\0';
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (version_length(version) && !strpbrk(name, "=\n") && frameworks_list_package(name))
            add_once(lines, format_text("%s=%.*s", name, version_length(version), version));
    }
}

static void add_packages(path_list *lines, const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        add_package(lines, entry->d_name);
    closedir(listing);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Nothing here shows which of two versions is in use, so one line gives both. */
static char *join_lines(path_list *lines) {
    VEC_SORT(lines, compare_texts);
    size_t bytes = 1;
    VEC_EACH (line, lines)
        bytes += strlen(*line) + strlen(", ");
    char *text = allocate(bytes);
    char *end = text;
    const char *previous = "";
    VEC_EACH (line, lines) {
        size_t prefix = strcspn(*line, "=") + 1;
        if (strncmp(*line, previous, prefix) == 0)
            end = stpcpy(stpcpy(end - 1, ", "), *line + prefix);
        else
            end = stpcpy(end, *line);
        *end++ = '\n';
        previous = *line;
    }
    return text;
}

char *versions_describe_maps(const char *maps_path, uint32_t python_minor) {
    path_list lines = {0};
    path_list folders = {0};
    if (python_minor)
        add_once(&lines, format_text("python=3.%u", python_minor));
    path_list files = read_maps(maps_path);
    VEC_EACH (file, &files) {
        add_library(&lines, base_name(*file));
        add_folder(&folders, *file);
    }
    texts_free(&files);
    VEC_EACH (folder, &folders)
        add_packages(&lines, *folder);
    char *text = join_lines(&lines);
    texts_free(&lines);
    texts_free(&folders);
    return text;
}

char *versions_find_library(pid_t pid, const char *name) {
    AUTO_FREE char *maps_path = format_text("/proc/%d/maps", (int)pid);
    path_list files = read_maps(maps_path);
    const char *found = "";
    VEC_EACH (file, &files)
        found = starts_with(base_name(*file), name) ? *file : found;
    char *path = format_text("%s", found);
    texts_free(&files);
    return path;
}

char *versions_describe(pid_t pid, uint32_t python_minor) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", (int)pid);
    return versions_describe_maps(path, python_minor);
}
