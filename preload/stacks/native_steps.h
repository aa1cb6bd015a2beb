/* Steps through the native stack with libunwind, to find the words that link its frames. */
#ifndef GPUWHY_STACKS_NATIVE_STEPS_H
#define GPUWHY_STACKS_NATIVE_STEPS_H

#include "base.h"

#include <ucontext.h>

#define NATIVE_DEPTH_MAX 64
/* A return address for each frame, and perhaps a frame pointer. */
#define STACK_WORDS_MAX (2 * NATIVE_DEPTH_MAX)

struct stack_word {
    const uintptr_t *address;
    uintptr_t value;
};

/* libunwind's own state, which is too large for a small thread's stack. */
struct native_steps {
    ucontext_t context;
    uintptr_t cursor[127];
};

void native_steps_load(void *libunwind);

/* Fills `words` for the frames beyond `frame`, innermost first, and returns how many there are.
 * `addresses` is what unw_backtrace has just given. Returns 0 if the steps disagree with that, or
 * if the words would not settle the stack, as with a signal's frame. */
size_t native_steps_find_words(struct native_steps *steps, const void *frame,
                               const void *const *addresses, size_t count,
                               struct stack_word *words);

#endif
