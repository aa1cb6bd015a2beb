#include "probe/mounts.h"

#include "util/text.h"

#include <stdio.h>

/* The kernel writes spaces and the like as a backslash and three octal digits. */
static char *unescape(const char *field) {
    char *text = copy_bytes(field, strlen(field));
    char *out = text;
    for (; *field; field++) {
        bool escaped = field[0] == '\\' && strspn(field + 1, "01234567") >= 3;
        *out++ = (char)(escaped ? (field[1] - '0') * 64 + (field[2] - '0') * 8 + field[3] - '0'
                                : *field);
        field += escaped ? 3 : 0;
    }
    *out = '\0';
    return text;
}

static const char *nth_field(char **rest, int skipped) {
    while (skipped--)
        strsep(rest, " \n");
    return strsep(rest, " \n");
}

static void add_line(mount_table *table, char *line) {
    char *after_tags = strstr(line, " - ");
    if (!after_tags)
        return;
    *after_tags = '\0';
    after_tags += strlen(" - ");
    const char *root = nth_field(&line, 3);
    const char *path = nth_field(&line, 0);
    const char *type = nth_field(&after_tags, 0);
    const char *options = nth_field(&after_tags, 1);
    if (root && path && type && options)
        VEC_PUSH(table, (struct mount_point){unescape(root), unescape(path), unescape(type),
                                             unescape(options)});
}

mount_table mounts_read(const char *file) {
    mount_table table = {0};
    FILE *lines = fopen(file, "re");
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; lines && getline(&line, &size, lines) > 0;)
        add_line(&table, line);
    if (lines)
        fclose(lines);
    return table;
}

const struct mount_point *mounts_find(const mount_table *table, const char *path) {
    const struct mount_point *found = NULL;
    VEC_EACH (mount, table)
        if (is_within(path, mount->path) && (!found || strlen(mount->path) >= strlen(found->path)))
            found = mount;
    return found;
}

void mounts_free(mount_table *table) {
    VEC_EACH (mount, table) {
        free(mount->root);
        free(mount->path);
        free(mount->type);
        free(mount->options);
    }
    VEC_FREE(table);
}
