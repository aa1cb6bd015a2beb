/* Makes an excerpt from the kept events. */
#pragma once

#include "explain/timeline/excerpt.h"

/* Merges brief slices until there are no more than about `slices_max`. */
struct excerpt excerpt_make(struct excerpt_builder *builder, struct excerpt_span span,
                            size_t slices_max);
