#pragma once

#include "results/report.h"

/* A new text that says what limits the report. */
char *note_text(const struct note *note);
