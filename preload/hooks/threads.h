/* A process ends with its last thread, and gpuwhy's and CUPTI's must not count. */
#ifndef GPUWHY_HOOKS_THREADS_H
#define GPUWHY_HOOKS_THREADS_H

#include <stdbool.h>

/* For gpuwhy's one thread: whether only it and CUPTI's are left. */
bool threads_of_job_have_ended(void);

#endif
