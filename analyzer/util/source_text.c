#include "util/source_text.h"

#include "util/text.h"
#include "util/time.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_BYTES_MAX (2 << 20)
#define LINE_BYTES_MAX 240U

static const char *const ENDINGS[] = {".py", ".pyx", ".c",   ".cc", ".cpp", ".cxx", ".cu",
                                      ".h",  ".hpp", ".cuh", ".rs", ".f90", NULL};

static void split_lines(struct source_text *text, const char *contents, uint32_t line,
                        uint32_t reach) {
    text->first_line = line > reach ? line - reach : 1;
    uint64_t number = 1;
    for (; *contents && number <= (uint64_t)line + reach; number++) {
        size_t length = strcspn(contents, "\n");
        size_t shown = MIN(strcspn(contents, "\r\n"), LINE_BYTES_MAX);
        if (number >= text->first_line)
            VEC_PUSH(&text->lines, format_text("%.*s%s", (int)shown, contents,
                                               length > LINE_BYTES_MAX ? "…" : ""));
        contents += length + (contents[length] != '\0');
    }
    text->state = number > line ? SOURCE_READ : SOURCE_TOO_SHORT;
}

/* jupyter/kernel.py keeps each cell in a folder named for its contents. */
static bool is_cell(const char *path) {
    return contains(path, "/gpuwhy-cells-") && starts_with(base_name(path), "In[");
}

static bool is_modest_file(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size <= FILE_BYTES_MAX;
}

/* Opening a device can have effects, so the file is examined first too. */
static char *read_contents(const char *path, struct stat *status) {
    if (!(matches_any(path, ends_with, ENDINGS) || is_cell(path)) || stat(path, status) != 0 ||
        !is_modest_file(status))
        return NULL;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *contents = NULL;
    if (fstat(fd, status) == 0 && is_modest_file(status)) {
        contents = allocate((size_t)status->st_size + 1);
        if (read(fd, contents, (size_t)status->st_size) != status->st_size ||
            strlen(contents) != (size_t)status->st_size) {
            free(contents);
            contents = NULL;
        }
    }
    close(fd);
    return contents;
}

struct source_text source_text_read(const char *path, uint32_t line, uint32_t reach) {
    struct source_text text = {.state = SOURCE_ABSENT};
    /* A relative path could name some other project's file from here. */
    char *resolved = path[0] == '/' ? realpath(path, NULL) : NULL;
    if (!resolved)
        return text;
    struct stat status;
    char *contents = read_contents(resolved, &status);
    text.state = SOURCE_REFUSED;
    if (contents) {
        int64_t seconds = MIN(MAX(status.st_mtim.tv_sec, 0), INT64_MAX / SECOND - 1);
        text.changed_at = is_cell(resolved) ? 0 : seconds * SECOND + status.st_mtim.tv_nsec;
        split_lines(&text, contents, line, reach);
    }
    free(contents);
    free(resolved);
    return text;
}

void source_text_free(struct source_text *text) {
    VEC_EACH (line, &text->lines)
        free(*line);
    VEC_FREE(&text->lines);
}
