#ifndef GPUWHY_RENDER_NOTES_H
#define GPUWHY_RENDER_NOTES_H

#include "explain/report.h"

/* A new text that says what limits the report. */
char *note_text(const struct note *note);

#endif
