#include "job/source_analysis.h"

#include "explain/streaming/since_filter.h"

struct analysis *analyse_source(struct source *source, const struct analysis_observer *observer,
                                struct kept_events **kept, struct progress *progress,
                                struct outcome *outcome) {
    struct analysis *analysis = analysis_create(observer);
    analysis->wanted_run = source->selection.run;
    analysis->catalog.began_at = source->header.start_realtime;
    if (kept)
        *kept = kept_events_attach(analysis);
    if (source->selection.since)
        analysis->since = MAX(source->selection.since - source->header.start_realtime +
                                  source->header.start_monotonic,
                              1);
    *outcome = source_read(source, &analysis->catalog,
                           source->selection.since ? since_add : analysis_add, analysis, progress);
    analysis_finish(analysis, outcome->ending.kind == ENDING_WHOLE);
    return analysis;
}

const char *summary_mark(const struct analysis *analysis) {
    return catalog_fact(&analysis->catalog, 0, 0, SUMMARY_FACT);
}

struct analysis *analyse_source_briefly(struct source *source, struct kept_events **kept,
                                        struct progress *progress, struct outcome *outcome) {
    struct source summary;
    if (source->prefers_summary && source_open_summary(&summary, source)) {
        summary.selection = source->selection;
        struct analysis *analysis = analyse_source(&summary, NULL, NULL, NULL, outcome);
        source_free(&summary);
        if (outcome->ending.kind == ENDING_WHOLE && summary_mark(analysis))
            return analysis;
        analysis_free(analysis);
    }
    source->is_read_twice = true;
    return analyse_source(source, NULL, kept, progress, outcome);
}
