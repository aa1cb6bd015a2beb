#ifndef GPUWHY_RENDER_TEXT_H
#define GPUWHY_RENDER_TEXT_H

#include "explain/report.h"

#include <stdio.h>

/* Always begins with this. */
#define TEXT_REPORT_START "gpuwhy: "

void render_text(const struct report *report, FILE *out);

#endif
