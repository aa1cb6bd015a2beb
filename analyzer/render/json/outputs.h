/* What each command prints with --json. */
#pragma once

#include "compare/comparison.h"
#include "describe/doctor_checks.h"
#include "results/report.h"

#include <stdio.h>

void render_json(const struct report *report, FILE *out);

/* `paths` has one for each side. */
void render_diff_json(const struct comparison *comparison, char *const *paths, FILE *out);

/* What `gpuwhy doctor --json` prints. */
void doctor_print_json(const struct checkup *checkup, const struct health *health, FILE *out);
