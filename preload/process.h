/* Whether this process is being recorded, from its constructor through forks to its exit. */
#ifndef GPUWHY_PROCESS_H
#define GPUWHY_PROCESS_H

#include "base.h"

#include <stdatomic.h>

enum process_state {
    PROCESS_FORKED = 0, /* what a child sees in wiped memory: it needs rings of its own */
    PROCESS_DORMANT,
    PROCESS_ATTACHING,
    PROCESS_RECORDING,
    PROCESS_FAILED,
};

extern HIDDEN _Atomic int *process_state;
/* Changes with every set of rings, so that a thread can tell that its slot was its parent's. */
extern HIDDEN uint32_t process_generation;

bool process_attach_after_fork(void);

static inline bool process_is_recording(void) {
    int state = atomic_load_explicit(process_state, memory_order_acquire);
    return state == PROCESS_RECORDING || (state == PROCESS_FORKED && process_attach_after_fork());
}

/* False in a vfork child, which shares its parent's memory but not its descriptors. */
bool process_owns_rings(void);

/* Lets the collector read this process's memory, once it has said who it is. */
void process_admit_collector(void);

/* CUDA is being asked something: starts recording if need be, and announces it. False if it cannot
 * record. */
bool process_start_for_query(void);

/* The same, where CUDA is in use. */
bool process_start_for_cuda(void);

extern HIDDEN _Atomic uint32_t process_cuda_generation; /* the last that did so */

static inline bool process_saw_cuda(void) {
    return LIKELY(atomic_load_explicit(process_state, memory_order_acquire) == PROCESS_RECORDING &&
                  atomic_load_explicit(&process_cuda_generation, memory_order_relaxed) ==
                      process_generation) ||
           process_start_for_cuda();
}

/* Announces the recording if the path is that of a training framework's package. */
void process_saw_path(const char *path);

/* The process is leaving. Safe in a signal handler. */
void process_exit_now(int status);

#endif
