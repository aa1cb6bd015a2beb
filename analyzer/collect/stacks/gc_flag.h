/* Finds the flag that CPython keeps set while it collects garbage. */
#pragma once

#include "collect/stacks/remote_memory.h"
#include "format.h"

/* The address of that int for a thread state's interpreter, or 0. `runtime` is _PyRuntime's. */
uint64_t garbage_find_flag(struct remote *remote, const struct python_layout *layout,
                           uint64_t runtime, uint64_t state);
