/* The sentences of a comparison, shared by its text and JSON. */
#pragma once

#include "compare/comparison.h"
#include "text/sentences.h"
#include "text/units.h"

struct label ratio_label(double ratio);

/* "step", or "repeat" if on either side it could as well be a layer. */
const char *diff_step_word(const struct pair *pair);

/* Why its step times cannot be compared, as a clause. */
struct label diff_obstacle(const struct pair *pair);

/* What limits the comparison, gravest first. */
sentences diff_caveats(const struct comparison *comparison);

/* How far its interval can be trusted. */
const char *diff_closing(const struct pair *lead);
