/* The file that node_exporter's textfile collector reads. */
#pragma once

#include "job/live_summary.h"

/* Whether it is absent, empty or gpuwhy's own, and so may be replaced. If not, it says so. */
bool metrics_file_check(const char *path);

/* A reader sees the old file or the new, never a part. Returns 0 or an errno value. */
int metrics_file_write(const char *path, const live_job *job);
