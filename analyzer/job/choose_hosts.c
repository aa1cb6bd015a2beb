#include "job/choose_inputs.h"

#include "explain/ranks/ranks.h"
#include "job/source_analysis.h"
#include "util/text.h"

/* A job is read from summaries once its events come to this, counting some for each host. */
#define EVENT_BYTES_MAX (256LL << 20)
#define BYTES_FOR_EACH_HOST (16LL << 20)
#define HOSTS_WITH_FINDINGS_READ 2U

void hosts_choose_summaries(struct inputs *inputs, unsigned flags) {
    int64_t bytes = 0;
    for (size_t i = 0; i < inputs->sources.count && bytes <= EVENT_BYTES_MAX; i++) {
        if (inputs->sources.items[i].trace_format)
            continue;
        part_list parts = parts_open(inputs->sources.items[i].path);
        bytes += BYTES_FOR_EACH_HOST;
        VEC_EACH (part, &parts)
            bytes += part->length;
        parts_close(&parts);
    }
    VEC_EACH (source, &inputs->sources)
        source->prefers_summary = !(flags & JOB_IN_FULL) && inputs->sources.count > 1 &&
                                  bytes > EVENT_BYTES_MAX && !source->trace_format;
}

static bool ask_for_events(struct job *job, size_t input) {
    struct source *source = &job->inputs.sources.items[input];
    bool helps = source->prefers_summary && summary_mark(job->analyses.items[input]) &&
                 strcmp(base_name(source->path), SUMMARY_FILE) != 0;
    source->prefers_summary = false;
    return helps;
}

bool hosts_choose_events(struct job *job) {
    const struct report *report = &job->report;
    size_t chosen = 0;
    for (size_t i = 0; i < MIN(report->bottlenecks.count, HOSTS_WITH_FINDINGS_READ); i++)
        chosen +=
            ask_for_events(job, report->devices.items[report->bottlenecks.items[i].device].input);
    AUTO_FREE VEC(const char *) seen = {0};
    for (size_t input = 0; input < job->analyses.count; input++) {
        const char *mark = summary_mark(job->analyses.items[input]);
        bool is_new = mark != NULL;
        VEC_EACH (known, &seen)
            is_new = is_new && strcmp(*known, mark) != 0;
        if (is_new && (mark[0] != '\n' || !chosen) && ask_for_events(job, input)) {
            VEC_PUSH(&seen, mark);
            chosen++;
        }
    }
    return chosen > 0;
}

/* Whether a recording holds only ranks that the job lacks, from a job of the same name and size. */
static bool fills_gap(const struct report *report, struct source *source, struct map *adopted) {
    struct outcome outcome;
    source->prefers_summary = true;
    struct analysis *analysis = analyse_source_briefly(source, NULL, NULL, &outcome);
    const struct catalog *catalog = &analysis->catalog;
    AUTO_FREE VEC(int32_t) ranks = {0};
    bool fits = true;
    VEC_EACH (ledger, &analysis->ledgers) {
        if (!ledger->started)
            continue;
        int32_t rank = catalog->devices.items[ledger->device].rank;
        bool is_missing = false;
        VEC_EACH (range, &report->ranks.missing)
            is_missing |= rank >= range->first && rank <= range->last;
        fits &= is_missing && !map_get(adopted, (uint64_t)rank) &&
                ranks_world_size(catalog, ledger->process) == report->ranks.world_size &&
                report->title &&
                strcmp(catalog_text(catalog, catalog->processes.items[ledger->process].title),
                       report->title) == 0;
        VEC_PUSH(&ranks, rank);
    }
    fits &= ranks.count > 0;
    for (size_t i = 0; fits && i < ranks.count; i++)
        map_put(adopted, (uint64_t)ranks.items[i], 1);
    analysis_free(analysis);
    return fits;
}

DEFINE_ORDER(compare_newest_first, struct source,
             COMPARE(b->header.start_realtime, a->header.start_realtime))

bool hosts_adopt_neighbours(struct job *job) {
    struct inputs *inputs = &job->inputs;
    struct map adopted = {0};
    size_t count = inputs->sources.count;
    VEC_SORT(&inputs->neighbours, compare_newest_first);
    VEC_EACH (source, &inputs->neighbours) {
        if (!job->report.ranks.missing.count || !fills_gap(&job->report, source, &adopted))
            continue;
        VEC_PUSH(&inputs->sources, *source);
        *source = (struct source){0};
    }
    map_free(&adopted);
    return inputs->sources.count > count;
}
