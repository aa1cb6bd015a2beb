#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DRAFT_FILE ".folding"

/* Replaces the events file in a collector's folder by one with all the definitions, and the history
 * of the parts from `first_part` to just before `first_kept`. Those can then be deleted. */
bool drop_old_events(const char *folder, uint32_t first_part, uint32_t first_kept);
