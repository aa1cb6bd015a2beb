/* Questions about another process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* By a signal. */
bool process_is_stopped(pid_t pid);

/* Of all its threads; -1 if it is gone. */
int64_t process_cpu_ns(pid_t pid);
