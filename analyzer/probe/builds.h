/* What a subject's frameworks or program were built for, and whether their CUDA libraries load. */
#ifndef GPUWHY_PROBE_BUILDS_H
#define GPUWHY_PROBE_BUILDS_H

#include "util/fact_list.h"

/* An isolated check of a `struct subject`. */
void builds_check(const void *input, struct fact_list *facts);

#endif
