/* The Chrome traces that PyTorch's profiler writes, from version 1.8 on. */
#pragma once

#include "read/trace/import.h"
#include "read/trace/input.h"
#include "read/outcome.h"

/* With `exports_are_foreign`, gpuwhy's own exports are not taken for traces. */
struct outcome kineto_read(struct import *import, struct input *input, bool exports_are_foreign);
