/* The connection to the job's collector. No descriptor outlives a request. */
#ifndef GPUWHY_SESSION_H
#define GPUWHY_SESSION_H

#include "format.h"

#include <stdbool.h>

/* Adopts the session of an ancestor, if the environment names one. */
bool session_inherit(void);

/* Starts a collector, or joins the one that a sibling rank started. Returns NULL, or why not. */
const char *session_create(void);

/* Tells the programs that this one executes not to try again, so that a failure is said once. */
void session_give_up(void);
bool session_was_given_up(void);

/* Sends a request, with a descriptor unless it is -1, and waits up to `wait_ms` for the answer.
 * Returns 0 or an errno value. Safe in a signal handler. */
int session_request(enum request request, int descriptor, int wait_ms);

/* Waits a bounded time for the collector to work off its backlog. Returns whether it has. */
bool session_await_room(void);

#endif
