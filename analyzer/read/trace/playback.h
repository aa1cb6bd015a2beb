/* Turns a gathered trace into the events that a recording would give. */
#pragma once

#include "read/trace/import.h"

/* The model's times are positive. A trace's are moved so that it begins here. */
#define PLAYBACK_START SECOND

/* Sets `start` to when the trace began, on its own clock. Returns NULL, or a new text that says why
 * it cannot be played. */
char *playback_run(struct import *import, event_sink sink, void *context, int64_t *start);
