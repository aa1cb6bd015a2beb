#include "collect/process/sync_lines.h"

#include "util/text.h"

#include <stdio.h>
#include <sys/stat.h>

#define LINE_BYTES_MAX 4096
#define FLAGS_KNOWN 0x100U

static const char *const BRANCHES[] = {"if ", "if(", "elif ", "while ", "while(", "assert ", NULL};
static const char *const SHAPING[] = {
    "nonzero(",  "masked_select(",     "unique(", "unique_consecutive(",
    "argwhere(", "repeat_interleave(", "range(",  NULL};

uint8_t source_line_flags(const char *text) {
    text += strspn(text, " \t");
    if (matches_any(text, starts_with, BRANCHES) || contains(text, "bool("))
        return CALL_DECIDES;
    return matches_any(text, contains, SHAPING) ? CALL_SHAPES : 0;
}

static uint8_t read_flags(pid_t pid, const char *name, uint32_t number) {
    AUTO_FREE char *path =
        format_text("/proc/%d/%s/%s", pid, name[0] == '/' ? "root" : "cwd", name);
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    uint8_t flags = 0;
    char text[LINE_BYTES_MAX];
    for (uint32_t line = 1; line <= number && fgets(text, sizeof text, file);
         line += ends_with(text, "\n"))
        flags |= line == number ? source_line_flags(text) : 0;
    fclose(file);
    return flags;
}

uint8_t source_stack_flags(struct client *client, uint32_t stack) {
    const struct catalog *catalog = &client->job->writer.catalog;
    uint32_t id = catalog->stacks.items[stack].frame;
    const struct frame *frame = &catalog->frames.items[id];
    if (!frame->line || frame->module)
        return 0;
    uint32_t flags = map_get(&client->job->line_flags, id);
    if (!flags) {
        flags =
            FLAGS_KNOWN | read_flags(client->pid, catalog_text(catalog, frame->file), frame->line);
        map_put(&client->job->line_flags, id, flags);
    }
    return (uint8_t)flags;
}
