/* What a report says of a job's ranks. */
#pragma once

#include "results/report.h"
#include "text/sentences.h"
#include "text/units.h"

/* A new text on who keeps whom waiting, or NULL. */
char *ranks_headline(const struct report *report);

sentences ranks_notes(const struct report *report);

/* Begins with a line for each device, unless there are more than this. */
#define RANK_LINES_MAX 8U
void ranks_describe(const struct report *report, sentences *lines);
