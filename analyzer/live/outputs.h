/* What a live view leaves in place between refreshes: the terminal's state and a metrics file.
 * Both are withdrawn when it exits, is stopped, or dies of a signal that can be caught. */
#pragma once

#include <stdint.h>

/* `metrics_path` may be NULL, and must last as long as the process. */
void outputs_guard(const char *metrics_path);

void outputs_withdraw(void);

enum wakening { WOKEN_ON_TIME, WOKEN_BY_RESIZE, WOKEN_TO_QUIT };

/* Waits until a time on the monotonic clock at the latest. */
enum wakening outputs_wait(int64_t until);
