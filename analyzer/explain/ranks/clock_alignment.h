/* Lines up hosts' clocks by their collectives, each of which ends at about one moment on all ranks.
 * The uneven spacing of those ends identifies them, so neither the clocks nor the counts need
 * agree. */
#pragma once

#include "results/ranks.h"

int64_t clock_shifted(struct clock_shift shift, int64_t time);

/* How far apart the ends of one collective may be on two ranks. */
int64_t collective_tolerance(const struct collective *a, const struct collective *b);

/* Both lists are sorted by their ends, and not empty. Returns false if they have too little in
 * common. */
bool clocks_align(const collective_list *reference, const collective_list *own,
                  struct clock_shift *shift);
