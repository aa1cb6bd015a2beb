#pragma once

#include "compare/comparison.h"

#include <stdio.h>

/* `paths` has one for each side. */
void render_diff_text(const struct comparison *comparison, char *const *paths, FILE *out);
