#pragma once

#include "explain/measure/period_totals.h"

/* The idle time that goes on stepping environments. */
int64_t environment_time(const struct classified *classified);
