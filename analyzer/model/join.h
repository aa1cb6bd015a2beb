#pragma once

#include "model/timeline.h"

/* Orders and joins what ended before `until`. With `last`, nothing more will be added. */
void join_settle(struct timeline *timeline, int64_t until, bool last);
