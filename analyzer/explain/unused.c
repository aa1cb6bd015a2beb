#include "explain/unused.h"

#include "explain/analysis.h"

void unused_assess(struct report *report, const struct analysis *analysis, bool input_is_whole) {
    (void)report;
    (void)analysis;
    (void)input_is_whole;
}

void unused_free(struct unused *unused) {
    (void)unused;
}

bool unused_is_certain(const struct report *report) {
    return report->traced && !report->incomplete && !report->may_have_missed_work;
}
