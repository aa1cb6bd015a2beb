/* Keeps an analysis of each of a job's recordings up to date. Each event is analysed once. */
#pragma once

#include "job/live_summary.h"

struct watch {
    char *const *paths;
    size_t path_count;
    VEC(struct watched *) hosts;
    int64_t next_search;
};

/* The paths are as for a report, and must outlast it. On failure, says why on stderr. */
bool watch_open(struct watch *watch, char *const *paths, size_t count);

/* To be freed before the next. */
live_job watch_refresh(struct watch *watch);

/* Whether no more can be written, as of the last refresh. */
bool watch_is_over(const struct watch *watch);

/* When the last of its recordings began, by the wall clock. */
int64_t watch_began(const struct watch *watch);

void watch_free(struct watch *watch);
