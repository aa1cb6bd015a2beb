#include "read/recording/parts.h"

#include "store/file_format.h"
#include "util/paths.h"
#include "util/text.h"
#include "util/time.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ATTEMPTS 10
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

/* The number in a name of that form, or 0. */
static uint32_t number_in(const char *name, const char *form) {
    uint32_t number = (uint32_t)strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    char expected[32];
    snprintf(expected, sizeof expected, form, number);
    return strcmp(name, expected) == 0 ? number : 0;
}

bool parts_is_name(const char *name) {
    return number_in(name, PART_FILE) != 0;
}

static DIR *open_folder(const char *events_path) {
    AUTO_FREE char *folder = path_parent(events_path);
    return opendir(folder);
}

/* The highest number among the files beside it whose names have that form. */
static uint32_t highest_number(const char *events_path, const char *form) {
    DIR *listing = open_folder(events_path);
    if (!listing)
        return 0;
    uint32_t highest = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        highest = MAX(highest, number_in(entry->d_name, form));
    closedir(listing);
    return highest;
}

bool parts_lie_beside(const char *events_path) {
    return highest_number(events_path, PART_FILE) != 0;
}

int64_t parts_shortfall(const char *events_path) {
    return highest_number(events_path, SHORTFALL_FILE) * SECOND;
}

char *parts_path(const char *events_path, uint32_t number) {
    if (!number)
        return format_text("%s", events_path);
    return format_text("%.*s" PART_FILE, (int)(base_name(events_path) - events_path), events_path,
                       number);
}

bool parts_has(const char *events_path, uint32_t number) {
    AUTO_FREE char *path = parts_path(events_path, number);
    return access(path, R_OK) == 0;
}

DEFINE_ORDER(compare_parts, struct part, COMPARE(a->number, b->number))

static void open_later_parts(part_list *parts, const char *events_path) {
    DIR *listing = open_folder(events_path);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        uint32_t number = number_in(entry->d_name, PART_FILE);
        int fd = number ? openat(dirfd(listing), entry->d_name, OPEN_FLAGS) : -1;
        if (fd >= 0)
            VEC_PUSH(parts, (struct part){number, fd, 0});
    }
    closedir(listing);
    VEC_SORT(parts, compare_parts);
}

/* Parts are deleted only after the events file has been replaced. */
static bool is_current(const char *path, int fd) {
    struct stat named;
    struct stat opened;
    return stat(path, &named) != 0 || fstat(fd, &opened) != 0 || named.st_ino == opened.st_ino;
}

part_list parts_open(const char *events_path) {
    part_list parts = {0};
    for (int attempt = 1; !parts.count; attempt++) {
        int fd = open(events_path, OPEN_FLAGS);
        if (fd < 0)
            break;
        VEC_PUSH(&parts, (struct part){0, fd, 0});
        open_later_parts(&parts, events_path);
        if (attempt < ATTEMPTS && !is_current(events_path, fd))
            parts_close(&parts);
    }
    struct stat status;
    VEC_EACH (part, &parts)
        part->length = fstat(part->fd, &status) == 0 ? status.st_size : 0;
    return parts;
}

void parts_close(part_list *parts) {
    VEC_EACH (part, parts)
        close(part->fd);
    VEC_FREE(parts);
}
