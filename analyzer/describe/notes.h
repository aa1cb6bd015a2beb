#pragma once

#include "results/report.h"
#include "text/sentences.h"

/* A new text that says what limits the report. */
char *note_text(const struct note *note);

/* All of them, with those on ranks. */
sentences notes_of(const struct report *report);
