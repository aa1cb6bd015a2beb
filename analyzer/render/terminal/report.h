#pragma once

#include "results/report.h"

#include <stdio.h>

/* Always begins with this. */
#define TEXT_REPORT_START "gpuwhy: "

void render_text(const struct report *report, FILE *out);
