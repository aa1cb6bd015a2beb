/* The calling thread's native stack, from libunwind, as offsets into files for naming later. */
#ifndef GPUWHY_STACKS_NATIVE_H
#define GPUWHY_STACKS_NATIVE_H

#include "thread.h"

/* Loads libunwind outside the job's global scope. Not for use in a signal handler. */
void native_load(void);

/* Stops taking stacks if the parent had threads: one may have held the loader's lock at the fork,
 * and unwinding would wait for it for ever. */
void native_after_fork(void);

/* The key of the stack, defined in the ring if it is new, or 0. */
uint64_t native_stack(struct recorder *recorder, bool maybe_in_signal_handler);

/* The same, for a stack that native_cache_find did not know, and may know next time. */
uint64_t native_stack_to_keep(struct recorder *recorder, bool maybe_in_signal_handler,
                              const void *frame, const void *caller);

/* pipe2 has just filled in `ends`. If that was for libunwind, the pipe is taken back after use. */
void native_saw_pipe(int *ends);

#endif
