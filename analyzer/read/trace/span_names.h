/* From the names that profilers give to spans, to frames. */
#pragma once

#include "read/trace/import.h"

/* `kind` is what the trace gives the span as; its name may show it to be something else. */
uint32_t span_name_frame(struct import *import, const char *name, enum frame_kind kind);

/* From a list such as "model.py(12): forward;train.py(80): main", innermost first. */
uint32_t span_name_stack(struct import *import, const char *list);
