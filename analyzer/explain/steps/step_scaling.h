/* Keeps a device's totals and steps going between windows, from its profile. */
#pragma once

#include "explain/steps/steps.h"

/* After a break, books a pause between windows, which work of this phase ends. */
void steps_charge_pause(struct steps *steps, struct charge_set *set, uint8_t phase);

/* And books time in which the job launched, up to `end`, with the steps that it holds. With
 * UNIT_WORK, `phase` and `launches` are not known. Returns false if no window can stand for it. */
bool steps_scale(struct steps *steps, uint8_t phase, uint64_t launches, int64_t ns, int64_t end);

/* Traced work follows again. */
void steps_open_window(struct steps *steps, int64_t time);
