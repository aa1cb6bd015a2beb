#pragma once

#include <stddef.h>

/* Like qsort, but stable, and close to linear on items that are nearly in order, as events are.
 * qsort takes over a third of a report's time on those. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
