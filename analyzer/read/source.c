#include "read/source.h"

#include "util/text.h"
#include "util/time.h"

#define YEAR_2001 (1000000000 * SECOND)

char *source_name(const struct source *source) {
    const char *path = source->path + (starts_with(source->path, "./") ? strlen("./") : 0);
    const char *file = base_name(path);
    bool is_collectors =
        file > path + 1 && (!strcmp(file, EVENTS_FILE) || !strcmp(file, SUMMARY_FILE));
    return copy_bytes(path, is_collectors ? (size_t)(file - path) - 1 : strlen(path));
}

int64_t source_recorded(const struct source *source) {
    return source->header.start_realtime >= YEAR_2001 ? source->header.start_realtime : 0;
}

void source_free(struct source *source) {
    parts_close(&source->parts);
    free(source->path);
}
