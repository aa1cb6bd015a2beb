/* The sentences of a `stalled` finding. */
#pragma once

#include "diagnose/advice.h"

/* The first says how long it has been; the rest, where the threads are. */
sentences hang_evidence(const struct hang *hang);
const char *hang_fix(const struct hang *hang);

/* For a thread that is in a call. It is in English, for JSON. */
const char *hang_call_name(const struct stuck_thread *thread);
