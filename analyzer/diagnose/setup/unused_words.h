/* What a report says of a GPU that did no work. */
#pragma once

#include "diagnose/remarks.h"

void unused_remarks(const struct report *report, remark_list *remarks);

/* A new text, for NOTE_NO_CUDA. */
char *unused_note_text(const struct note *note);
