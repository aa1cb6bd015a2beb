/* Integer and boolean tensors whose elements all have one known value. That is enough for the flags
 * and masks that jobs branch on, and costs the same at any size. The caller holds a lock. */
#ifndef SIM_VALUES_H
#define SIM_VALUES_H

#include "core/formula.h"

#include <stddef.h>

void sim_values_compute(const struct sim_formula *formula);
void sim_values_forget(const void *start, size_t bytes);
void sim_values_zero(const void *start, size_t bytes);
void sim_values_copy(const void *target, const void *source, size_t bytes);
/* Fills `target` if the last kernel gave `source` its value. */
bool sim_values_read(void *target, const void *source, size_t bytes);

#endif
