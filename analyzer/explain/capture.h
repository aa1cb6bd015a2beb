#ifndef GPUWHY_EXPLAIN_CAPTURE_H
#define GPUWHY_EXPLAIN_CAPTURE_H

#include "explain/report.h"

/* Adds to a report how well a recording's processes were captured. Returns whether CUPTI ran for
 * as long as each of them used CUDA. */
bool capture_assess(struct report *report, const struct catalog *catalog, bool input_is_whole);

#endif
