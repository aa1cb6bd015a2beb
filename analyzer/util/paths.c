#include "util/paths.h"

#include "util/text.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void paths_add(path_list *list, const char *path, size_t length) {
    VEC_EACH (known, list)
        if (strncmp(*known, path, length) == 0 && !(*known)[length])
            return;
    VEC_PUSH(list, copy_bytes(path, length));
}

void paths_add_split(path_list *list, const char *text, const char *separators) {
    while (text && *text) {
        size_t length = strcspn(text, separators);
        if (length)
            paths_add(list, text, length);
        text += length + (text[length] != '\0');
    }
}

void paths_add_matches(path_list *list, const char *folder, const char *pattern) {
    AUTO_FREE char *whole = allocate(2 * strlen(folder) + strlen(pattern) + 2);
    char *end = whole;
    for (; *folder; *end++ = *folder++)
        if (strchr("*?[]{}\\,", *folder))
            *end++ = '\\';
    *end++ = '/';
    stpcpy(end, pattern);
    glob_t matches = {0};
    if (glob(whole, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            paths_add(list, matches.gl_pathv[i], strlen(matches.gl_pathv[i]));
    globfree(&matches);
}

char *path_first_match(const char *folder, const char *pattern) {
    path_list matches = {0};
    paths_add_matches(&matches, folder, pattern);
    char *first = matches.count ? format_text("%s", matches.items[0]) : NULL;
    texts_free(&matches);
    return first;
}

char *path_parent(const char *path) {
    size_t length = (size_t)(base_name(path) - path);
    return length ? copy_bytes(path, MAX(length - 1, 1)) : format_text(".");
}

char *path_of_command(const char *name) {
    if (strchr(name, '/'))
        return format_text("%s", name);
    path_list folders = {0};
    paths_add_split(&folders, getenv("PATH"), ":");
    char *found = NULL;
    VEC_EACH (folder, &folders) {
        char *path = join_path(*folder, name);
        struct stat file;
        if (!found && stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
            found = path;
        else
            free(path);
    }
    texts_free(&folders);
    return found;
}

bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *temporary_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_folder(const char *path) {
    enum { OPEN_FOLDERS_MAX = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}
