/* Tells a file's format, and reads it with that format's reader. */
#pragma once

#include "model/catalog.h"
#include "model/events.h"
#include "read/outcome.h"
#include "read/source.h"
#include "util/progress.h"

struct outcome source_open(struct source *source, const char *path);

/* Opens the summary that lies beside a recording, if there is one and it is of that recording. */
bool source_open_summary(struct source *summary, const struct source *source);

/* Reads as far as the file is sound. `progress` may be NULL. */
struct outcome source_read(struct source *source, struct catalog *catalog, event_sink sink,
                           void *context, struct progress *progress);
