/* What a process's frameworks or program were built for, and whether their CUDA libraries load. */
#pragma once

#include "util/fact_list.h"

/* An isolated check of a `struct subject`. */
void builds_check(const void *input, struct fact_list *facts);
