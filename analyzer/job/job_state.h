/* What is held of a job while it is read. */
#pragma once

#include "explain/timeline/kept_events.h"
#include "read/discover.h"
#include "results/report.h"

struct job {
    struct inputs inputs;
    VEC(struct analysis *) analyses; /* one for each source */
    VEC(struct ending) endings;      /* likewise */
    VEC(struct kept_events *) kept;  /* likewise; NULL where none has been made */
    struct report report;
};

/* Flags. Without JOB_IN_FULL, a large job is read from its hosts' summaries, and from the events
 * of the few hosts that its findings are about. JOB_FOR_PAGE saves `job_kept_events` a second
 * reading. */
enum job_flags { JOB_AS_IS = 0, JOB_CATCH_UP = 1, JOB_IN_FULL = 2, JOB_FOR_PAGE = 4 };
