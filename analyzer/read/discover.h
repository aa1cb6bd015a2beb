/* From the paths on a command line to the files that they mean. */
#pragma once

#include "read/inputs.h"

/* Among the recordings in a folder: the newest, or the newest that used a GPU if any did. */
enum wanted_job { JOB_NEWEST, JOB_WITH_GPU_WORK };

/* Each path is a file, or a folder above some. Of a folder's recordings the newest job is taken,
 * and if it has none, all its traces. With no paths, the current folder is searched for a
 * recording. On failure, says why on stderr. */
bool inputs_discover(struct inputs *inputs, char *const *paths, size_t count,
                     enum wanted_job wanted);

/* Whether a path has yet to hold a recording that began after that time, which may be 0. Says
 * nothing. */
bool inputs_are_awaited(const char *path, int64_t after);
