/* The recordings or traces of one job, read and analysed. */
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
 * reading.
 */
enum job_flags { JOB_AS_IS = 0, JOB_CATCH_UP = 1, JOB_IN_FULL = 2, JOB_FOR_PAGE = 4 };

/* On failure, says why on stderr. Only a collector itself has no need to catch up. */
bool job_open(struct job *job, char *const *paths, size_t count, unsigned flags);

bool job_open_part(struct job *job, char *const *paths, size_t count, unsigned flags,
                   struct selection selection);

/* Reads a source a second time, for the observer. On failure, says why on stderr. */
bool job_replay(struct job *job, size_t index, const struct analysis_observer *observer,
                struct progress *progress);

/* False if only the source's summary was read. */
bool job_has_events(const struct job *job, size_t index);

/* The steps of a source that are kept for drawing, or NULL if its events are not to be had. */
const struct kept_events *job_kept_events(struct job *job, size_t index);

void job_free(struct job *job);
