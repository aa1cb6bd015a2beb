/* Goes through one thread's spans in order, keeping the stack that they make. They need not nest: a
 * range begins inside the Python function that opens it, and outlives that. */
#pragma once

#include "read/trace/import.h"

struct nesting {
    struct import *import;
    event_sink sink; /* is given the scopes */
    void *context;
    VEC(struct open_span) open;
    struct scope scope; /* the latest, held back in case another begins at the same time */
};

/* `python_stack`, if not 0, lists the frames around the span. */
void nesting_open(struct nesting *nesting, const struct span *span, uint32_t python_stack);

/* The stack at `time`, with the frames of `inner` on top. */
uint32_t nesting_stack_at(struct nesting *nesting, int64_t time, uint32_t inner);

/* Ends a thread; the next span may be another's. */
void nesting_finish(struct nesting *nesting);
