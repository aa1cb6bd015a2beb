#pragma once

#include "compare/comparison.h"

#include <stdio.h>

/* `paths` has one for each side. */
void render_diff_json(const struct comparison *comparison, char *const *paths, FILE *out);
