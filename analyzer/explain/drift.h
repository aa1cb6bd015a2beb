#ifndef GPUWHY_EXPLAIN_DRIFT_H
#define GPUWHY_EXPLAIN_DRIFT_H

#include "explain/analysis.h"

/* Notes in a device's evidence each cause that grows from one quarter of the steady state to the
 * next. */
void drift_find(struct device_report *device, const struct analysis *analysis,
                const struct steady_state *steady);

#endif
