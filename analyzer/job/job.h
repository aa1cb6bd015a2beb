/* The recordings or traces of one job, read and analysed. */
#pragma once

#include "job/job_state.h"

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
