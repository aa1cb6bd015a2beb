/* How tracing holds the GPU up. Each traced launch makes the host later. The GPU pays for that when
 * it next waits for a launch, unless the host has meanwhile waited for the GPU. */
#pragma once

#include "model/events.h"

/* A launch that ended longer than this before its turn was queued. */
#define PROMPT_START (30 * MICROSECOND)
#define BLOCKED_CALL (100 * MICROSECOND)

static inline int64_t call_blocked_ns(const struct call *call) {
    int64_t ns = call->end - call->start;
    return call->kind == CALL_SYNC || (call->kind < CALL_SYNC && ns >= BLOCKED_CALL) ? ns : 0;
}
