#include "util/source_text.h"

#include "util/credentials.h"
#include "util/text.h"
#include "util/time.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_BYTES_MAX (2 << 20)
#define LINE_BYTES_MAX 240U
#define CONTEXT_LINES 3U
#define CONTEXT_BYTES_MAX 600U

static const char *const ENDINGS[] = {".py", ".pyx", ".c",   ".cc", ".cpp", ".cxx", ".cu",
                                      ".h",  ".hpp", ".cuh", ".rs", ".f90", NULL};

/* With each run of marked bytes as three stars, so that a password's length is hidden too. */
static char *shown_line(const char *line, size_t length) {
    char shown[3 * LINE_BYTES_MAX];
    size_t count = 0;
    for (size_t i = 0; i < MIN(strcspn(line, "\r\n"), LINE_BYTES_MAX); i++) {
        if (line[i] != CREDENTIAL_MARK)
            shown[count++] = line[i];
        else if (!i || line[i - 1] != CREDENTIAL_MARK)
            count += (size_t)sprintf(shown + count, "***");
    }
    return format_text("%.*s%s", (int)count, shown, length > LINE_BYTES_MAX ? "…" : "");
}

/* A credential may begin above the lines that are shown, or end beyond their right edge. */
static void split_lines(struct source_text *text, const char *contents, uint32_t line,
                        uint32_t reach) {
    text->first_line = line > reach ? line - reach : 1;
    AUTO_FREE VEC(char) passage = {0};
    size_t above = 0;
    uint64_t number = 1;
    for (; *contents && number <= (uint64_t)line + reach; number++) {
        size_t length = strcspn(contents, "\n");
        if (number + CONTEXT_LINES >= text->first_line) {
            above += number < text->first_line;
            for (size_t i = 0; i < MIN(length, CONTEXT_BYTES_MAX); i++)
                VEC_PUSH(&passage, contents[i]);
            VEC_PUSH(&passage, '\n');
        }
        contents += length + (contents[length] != '\0');
    }
    VEC_PUSH(&passage, '\0');
    credentials_mark(passage.items);
    for (const char *at = passage.items; *at; at += strcspn(at, "\n") + 1)
        if (above)
            above--;
        else
            VEC_PUSH(&text->lines, shown_line(at, strcspn(at, "\n")));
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

/* Sets all of `text` but its lines. */
static char *read_source(const char *path, struct source_text *text) {
    *text = (struct source_text){.state = SOURCE_ABSENT};
    /* A relative path could name some other project's file from here. */
    AUTO_FREE char *resolved = path[0] == '/' ? realpath(path, NULL) : NULL;
    if (!resolved)
        return NULL;
    struct stat status;
    char *contents = read_contents(resolved, &status);
    text->state = SOURCE_REFUSED;
    if (contents) {
        int64_t seconds = MIN(MAX(status.st_mtim.tv_sec, 0), INT64_MAX / SECOND - 1);
        text->changed_at = is_cell(resolved) ? 0 : seconds * SECOND + status.st_mtim.tv_nsec;
    }
    return contents;
}

struct source_text source_text_read(const char *path, uint32_t line, uint32_t reach) {
    struct source_text text;
    AUTO_FREE char *contents = read_source(path, &text);
    if (contents)
        split_lines(&text, contents, line, reach);
    return text;
}

char *source_contents(const char *path, int64_t time) {
    struct source_text text;
    char *contents = read_source(path, &text);
    if (text.changed_at <= time)
        return contents;
    free(contents);
    return NULL;
}

void source_text_free(struct source_text *text) {
    texts_free(&text->lines);
}
