/* The recordings or traces of one job, read and analysed. */
#pragma once

#include "explain/timeline/kept_events.h"
#include "read/discover.h"

struct study {
    struct inputs inputs;
    VEC(struct analysis *) analyses; /* one for each source */
    VEC(struct ending) endings;      /* likewise */
    VEC(struct reel *) reels;        /* likewise; NULL where none has been made */
    struct report report;
};

/* Flags. Without STUDY_IN_FULL, a large job is read from its hosts' summaries, and from the events
 * of the few hosts that its findings are about. STUDY_FOR_PAGE saves `study_reel` a second reading.
 */
enum study_flags { STUDY_AS_IS = 0, STUDY_CATCH_UP = 1, STUDY_IN_FULL = 2, STUDY_FOR_PAGE = 4 };

/* On failure, says why on stderr. Only a collector itself has no need to catch up. */
bool study_open(struct study *study, char *const *paths, size_t count, unsigned flags);

bool study_open_part(struct study *study, char *const *paths, size_t count, unsigned flags,
                     struct selection selection);

/* Reads a source a second time, for the observer. On failure, says why on stderr. */
bool study_replay(struct study *study, size_t index, const struct analysis_observer *observer,
                  struct progress *progress);

/* False if only the source's summary was read. */
bool study_has_events(const struct study *study, size_t index);

/* The steps of a source that are kept for drawing, or NULL if its events are not to be had. */
const struct reel *study_reel(struct study *study, size_t index);

void study_free(struct study *study);
