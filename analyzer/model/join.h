#pragma once

#include "model/timeline.h"

/* Merges each lane's calls that ended before `merge_until`, and ties device work to the calls that
 * submitted it. A launch before `watermark` that is left without work becomes an orphan. */
void join_work_to_calls(struct timeline *timeline, int64_t merge_until, int64_t watermark);
