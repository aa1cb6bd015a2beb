#ifndef GPUWHY_RENDER_DIFF_TEXT_H
#define GPUWHY_RENDER_DIFF_TEXT_H

#include "explain/comparison.h"

#include <stdio.h>

/* `paths` has one for each side. */
void render_diff_text(const struct comparison *comparison, char *const *paths, FILE *out);

#endif
