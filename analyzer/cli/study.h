/* The recordings or traces of one job, read and analysed. */
#ifndef GPUWHY_CLI_STUDY_H
#define GPUWHY_CLI_STUDY_H

#include "explain/analysis.h"
#include "read/discover.h"

struct study {
    struct inputs inputs;
    VEC(struct analysis *) analyses; /* one for each source */
    VEC(struct ending) endings;      /* likewise */
    struct report report;
};

enum study_timing { STUDY_AS_IS, STUDY_CATCH_UP };

/* On failure, says why on stderr. Only a collector itself has no need to catch up. */
bool study_open(struct study *study, char *const *paths, size_t count, enum study_timing timing);

/* Reads a source a second time, for the observer. On failure, says why on stderr. */
bool study_replay(struct study *study, size_t index, const struct analysis_observer *observer,
                  struct progress *progress);

/* Leaves the text report in the recording's folder, or, rather than replace a file of the user's
 * there, in the collector's own. */
void study_save_report(const struct study *study, const char *folder, const char *own_folder);

void study_free(struct study *study);

#endif
