/* An analysis of only the end of a recording, such as a notebook's latest cell. */
#pragma once

#include "model/events.h"

/* An event_sink, in place of analysis_add, that passes over what came before the analysis's
 * `since`. */
void since_add(void *analysis, const struct event *event);
