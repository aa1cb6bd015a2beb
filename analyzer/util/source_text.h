/* A few lines of a source file. A recording may come from anyone and name any file, so only what
 * looks like source code is read. */
#pragma once

#include "util/vec.h"

#include <stdint.h>

enum source_state {
    SOURCE_READ,
    SOURCE_ABSENT,
    SOURCE_REFUSED, /* it is no regular source file of modest size */
    SOURCE_TOO_SHORT,
};

struct source_text {
    enum source_state state;
    int64_t changed_at; /* by the wall clock, in nanoseconds; 0 if it cannot change */
    uint32_t first_line;
    text_list lines;
};

/* The line, and `reach` more on each side. Long lines are cut, and credentials are masked. */
struct source_text source_text_read(const char *path, uint32_t line, uint32_t reach);
void source_text_free(struct source_text *text);

/* A new text: the whole file, with credentials in it. NULL unless it was last changed by `time`. */
char *source_contents(const char *path, int64_t time);
