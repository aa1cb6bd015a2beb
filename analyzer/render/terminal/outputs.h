/* What each command prints on a terminal. */
#pragma once

#include "compare/comparison.h"
#include "describe/doctor_checks.h"
#include "results/report.h"

#include <stdio.h>

/* Always begins with this. */
#define TEXT_REPORT_START "gpuwhy: "

void render_text(const struct report *report, FILE *out);

/* `paths` has one for each side. */
void render_diff_text(const struct comparison *comparison, char *const *paths, FILE *out);

/* What `gpuwhy doctor` prints. */
void doctor_print_text(const struct checkup *checkup, const struct health *health, FILE *out);
