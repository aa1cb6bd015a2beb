/* All that is known of one profiler's files. read/formats.c lists them. */
#pragma once

#include "read/file_start.h"
#include "read/outcome.h"
#include "read/source.h"
#include "read/trace/import.h"
#include "read/trace/input.h"

/* PERHAPS is for a general syntax, such as JSON, whose first bytes say no more. */
enum recognition { NOT_RECOGNISED, PERHAPS_RECOGNISED, RECOGNISED };

struct trace_format {
    enum recognition (*recognise)(const struct file_start *start);
    /* Adds to `import` whatever is sound in the file, in any order. */
    struct outcome (*read)(struct import *import, struct input *input, const struct source *source);
    struct format_notes notes;
};
