#pragma once

#include "results/report.h"
#include "text/sentences.h"

/* A new text that says what limits the report. */
char *note_text(const struct note *note);

/* With those on ranks. Only `in_full` adds what a kind of trace never holds. */
sentences notes_of(const struct report *report, bool in_full);
