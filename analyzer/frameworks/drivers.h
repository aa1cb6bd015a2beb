/* Which frameworks drive a job, and so whose settings its fixes name. */
#pragma once

#include "frameworks/knobs.h"
#include "model/catalog.h"
#include <stdbool.h>

/* The frameworks that run the job's loop or its loader, as a set. */
uint32_t drivers_find(const struct catalog *catalog);

/* NULL if there is no such setting under those. */
const struct knob_words *knob_words(uint32_t drivers, enum knob knob);

/* Whether one of them evaluates and saves after the last step, whatever the intervals. */
bool drivers_end_with_passes(uint32_t drivers);
