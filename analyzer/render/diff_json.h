#ifndef GPUWHY_RENDER_DIFF_JSON_H
#define GPUWHY_RENDER_DIFF_JSON_H

#include "explain/comparison.h"

#include <stdio.h>

/* `paths` has one for each side. */
void render_diff_json(const struct comparison *comparison, char *const *paths, FILE *out);

#endif
