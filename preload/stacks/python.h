/* The calling thread's Python stack, read straight from the interpreter's frames. */
#ifndef GPUWHY_STACKS_PYTHON_H
#define GPUWHY_STACKS_PYTHON_H

#include "thread.h"

/* Looks for an interpreter in the global scope. */
bool python_detect(void);

extern HIDDEN _Atomic int python_support;
extern HIDDEN uintptr_t python_runtime_start;
extern HIDDEN uintptr_t python_runtime_size;

static inline bool python_is_present(void) {
    return atomic_load_explicit(&python_support, memory_order_acquire) != PYTHON_ABSENT;
}

/* Gives the collector what it needs to sample this process. */
void python_describe(struct shared_header *header);

/* The key of the stack, defined in the ring if it is new, or 0. */
uint64_t python_stack(struct recorder *recorder, bool maybe_in_signal_handler);

/* Whether this thread of a Python program had no Python frames at its last python_stack. */
bool python_thread_is_frameless(void);

/* Whether a condition variable is part of the interpreter lock. */
static inline bool python_is_interpreter_lock(const void *address) {
    return (uintptr_t)address - python_runtime_start < python_runtime_size;
}

#endif
