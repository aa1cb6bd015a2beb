/* The sentences of a comparison, shared by its text and JSON. */
#ifndef GPUWHY_RENDER_DIFF_WORDS_H
#define GPUWHY_RENDER_DIFF_WORDS_H

#include "explain/comparison.h"
#include "render/units.h"

typedef VEC(char *) caveat_list;

/* "step", or "repeat" if on either side it could as well be a layer. */
const char *diff_step_word(const struct pair *pair);

/* Why its step times cannot be compared, as a clause. */
struct label diff_obstacle(const struct pair *pair);

/* What limits the comparison, gravest first. */
caveat_list diff_caveats(const struct comparison *comparison);
void caveats_free(caveat_list *list);

/* The line, or else the label, that holds much of a cause's time; empty if none does. */
struct site diff_site(const struct device_report *device, enum cause cause);

#endif
