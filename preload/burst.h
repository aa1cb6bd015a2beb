/* The hooks' way between windows: see struct thread_burst. It is inline and touches little memory,
 * since a job's work between launches leaves none of it in the processor's nearest caches. */
#ifndef GPUWHY_BURST_H
#define GPUWHY_BURST_H

#include "call.h"
#include "stacks/python.h"

/* Returns the burst that takes the call in, or NULL if it is to be recorded. Only while the process
 * is recording. Without Python's samples, a call that hangs would have no line unless recorded. */
static ALWAYS_INLINE struct thread_burst *burst_enter(const struct hook *hook,
                                                      enum call_kind kind) {
    if (kind > CALL_SYNC || !READ_RELAXED(call_is_between_windows) || call_active_frame ||
        thread_owns.generation != process_generation)
        return NULL;
    struct thread_burst *burst = thread_owns.burst;
    if (!burst || READ_RELAXED(burst->state) != BURST_IS_OPEN ||
        (kind != CALL_LAUNCH && !python_is_present()))
        return NULL;
    call_active_frame = (uintptr_t)__builtin_frame_address(0);
    call_is_in_system_call = false;
    WRITE_RELAXED(burst->function, hook->name_offset);
    WRITE_RELAXED(burst->kind, (uint8_t)kind);
    if (kind == CALL_LAUNCH &&
        UNLIKELY((READ_RELAXED(burst->launches) + 1) % BURST_TIMED_EVERY == 0))
        thread_owns.timed_start = call_clock_start(&thread_owns.recorder->clock);
    return burst;
}

/* Returns 0, or for a call that outlasted its burst and so may have blocked, when that ended. */
static ALWAYS_INLINE uint64_t burst_leave(struct thread_burst *burst, enum call_kind kind) {
    call_active_frame = 0;
    /* A signal handler may have forked meanwhile. */
    if (UNLIKELY(READ_RELAXED(*process_state) != PROCESS_RECORDING ||
                 thread_owns.generation != process_generation || thread_owns.burst != burst))
        return 0;
    WRITE_RELAXED(burst->kind, 0);
    uint64_t state = READ_RELAXED(burst->state);
    if (UNLIKELY(state != BURST_IS_OPEN) || kind != CALL_LAUNCH)
        return state == BURST_IS_OPEN ? 0 : state;
    uint64_t launches = READ_RELAXED(burst->launches) + 1;
    if (UNLIKELY(launches % BURST_TIMED_EVERY == 0)) {
        WRITE_RELAXED(burst->timed_start, thread_owns.timed_start);
        WRITE_RELAXED(burst->timed_end, call_clock_end(&thread_owns.recorder->clock));
    }
    WRITE_RELAXED(burst->launches, launches);
    return 0;
}

#endif
