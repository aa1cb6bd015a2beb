/* The calls by which the job's own profiler shows that it wants CUPTI. */
#ifndef GPUWHY_HOOKS_OTHER_PROFILERS_H
#define GPUWHY_HOOKS_OTHER_PROFILERS_H

#include "base.h"

/* What to hand to a caller that found one of CUPTI's functions through a handle. */
void *other_profilers_intercept(const char *name, void *real);

#endif
