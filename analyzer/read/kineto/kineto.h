/* The Chrome traces that PyTorch's profiler writes, from version 1.8 on. */
#pragma once

#include "read/outcome.h"
#include "read/trace/import.h"
#include "read/trace/input.h"

/* With `exports_are_foreign`, gpuwhy's own exports are not taken for traces. */
struct outcome kineto_read(struct import *import, struct input *input, bool exports_are_foreign);
