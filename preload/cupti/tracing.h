/* CUPTI's life in this process: started by the driver, flushed by a thread, finished at exit. Only
 * the process that started it ever calls it; in a forked child it would hang. */
#ifndef GPUWHY_CUPTI_TRACING_H
#define GPUWHY_CUPTI_TRACING_H

#include "base.h"

#include <stdatomic.h>

extern HIDDEN _Atomic bool tracing_is_settled;
void tracing_settle(bool submitted_work);

/* After a successful CUDA call: starts tracing if the driver did not, or failing that names the
 * GPU. */
static inline void tracing_after_call(bool submitted_work) {
    if (UNLIKELY(!atomic_load_explicit(&tracing_is_settled, memory_order_relaxed)))
        tracing_settle(submitted_work);
}

/* Collects the last records, waiting a bounded time. Safe in a signal handler. */
void tracing_finish_from_exit(void);

/* Another profiler in this process is starting: stops tracing, for good. That one keeps its
 * clock and callbacks registered and may resume at any time, so CUPTI cannot be taken back. */
void tracing_give_way(void);

/* While it runs, the job is not itself, and is left out. In between, its work is estimated. */
void tracing_note_other_profiler(bool is_running);

#endif
