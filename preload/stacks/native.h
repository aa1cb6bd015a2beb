/* The calling thread's native stack, from libunwind, as offsets into files for naming later. */
#ifndef GPUWHY_STACKS_NATIVE_H
#define GPUWHY_STACKS_NATIVE_H

#include "thread.h"

/* Loads libunwind outside the job's global scope. Not for use in a signal handler. */
void native_load(void);

/* Stops taking stacks if the parent had threads: one may have held the loader's lock at the fork,
 * and unwinding would wait for it for ever. */
void native_after_fork(void);

/* Asks libunwind. Unless `frame` is NULL, native_cache_find may know the stack next time. */
uint64_t native_unwind(struct recorder *recorder, bool maybe_in_signal_handler, const void *frame,
                       const void *caller);

/* The key of the stack, defined in the ring if it is new, or 0. `frame` is the calling function's,
 * which the barrier keeps from being given up by a tail call. */
static ALWAYS_INLINE uint64_t native_stack(struct recorder *recorder, bool maybe_in_signal_handler,
                                           const void *frame, const void *caller) {
    uint64_t key = native_cache_find(&recorder->native, frame, caller);
    if (UNLIKELY(!key))
        key = native_unwind(recorder, maybe_in_signal_handler, frame, caller);
    atomic_signal_fence(memory_order_seq_cst);
    return key;
}

/* pipe2 has just filled in `ends`. If that was for libunwind, the pipe is taken back after use. */
void native_saw_pipe(int *ends);

#endif
