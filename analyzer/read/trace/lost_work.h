/* CUDA's records are written a buffer at a time, in any order, so a cut takes some from the middle
 * of the run. PyTorch writes its operators before them, and those show where. */
#pragma once

#include "read/trace/import.h"

/* Plays a hole wherever work may be missing. Spans and calls must be in order for each thread. */
void lost_work_play(const struct import *import, event_sink sink, void *context);
