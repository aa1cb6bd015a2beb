#include "job/choose_inputs.h"

/* Ranks may be profiled on different steps, and their hosts' clocks may differ. */
#define RANK_SPREAD_MAX (600 * SECOND)
/* For a recording that is cut off before it shows anything. */
#define UNKNOWN_LENGTH (10 * SECOND)

struct input {
    const struct source *source;
    int64_t start; /* by the wall clock */
    int64_t end;
    bool has_work;
    VEC(int32_t) ranks; /* that it states; -1 for work with none */
    size_t group;       /* the index of one of the inputs that ran beside it */
};

typedef VEC(struct input) input_list;

static struct input describe(const struct job *job, size_t index) {
    const struct source *source = &job->inputs.sources.items[index];
    const struct analysis *analysis = job->analyses.items[index];
    struct input input = {.source = source, .start = source->header.start_realtime, .group = index};
    int64_t latest = analysis->timeline.latest;
    VEC_EACH (process, &analysis->catalog.processes)
        latest = MAX(latest, process->end);
    VEC_EACH (ledger, &analysis->ledgers) {
        if (!ledger->started)
            continue;
        input.has_work = true;
        latest = MAX(latest, ledger->booked_until);
        VEC_PUSH(&input.ranks, !source->trace_format
                                   ? analysis->catalog.devices.items[ledger->device].rank
                                   : source->rank);
    }
    int64_t length = MIN(MAX(latest - source->header.start_monotonic, 0), END_OF_TIME / 2);
    bool is_blank = !input.has_work && job->endings.items[index].kind != ENDING_WHOLE;
    input.start = MIN(input.start, END_OF_TIME);
    input.end = input.start + MAX(length, is_blank ? UNKNOWN_LENGTH : 0);
    return input;
}

/* By half, since clocks that differ make the end of one try overlap the start of the next. */
static bool ran_together(const struct input *a, const struct input *b) {
    return MIN(a->end, b->end) - MAX(a->start, b->start) >=
           MIN(a->end - a->start, b->end - b->start) / 2;
}

static void merge_groups(input_list *inputs, size_t from, size_t into) {
    VEC_EACH (input, inputs)
        input->group = input->group == from ? into : input->group;
}

static bool could_be_other_ranks(const struct input *a, const struct input *b) {
    VEC_EACH (first, &a->ranks)
        VEC_EACH (second, &b->ranks)
            if (*first < 0 || *second < 0 || *first == *second)
                return false;
    if (!a->source->trace_format || !b->source->trace_format)
        return strcmp(a->source->header.host, b->source->header.host) != 0;
    return !source_recorded(a->source) || llabs(a->start - b->start) < RANK_SPREAD_MAX;
}

static bool completes(const input_list *inputs, size_t group, size_t job) {
    bool has_work = false;
    VEC_EACH (a, inputs) {
        if (a->group != group)
            continue;
        has_work |= a->has_work;
        VEC_EACH (b, inputs)
            if (b->group == job && !could_be_other_ranks(a, b))
                return false;
    }
    return has_work;
}

DEFINE_ORDER(compare_inputs, struct input,
             COMPARE(b->has_work, a->has_work) ?: COMPARE(b->start, a->start))

/* Sorts them, the job's newest first. */
static void group_inputs(input_list *inputs) {
    VEC_SORT(inputs, compare_inputs);
    VEC_EACH (a, inputs)
        for (struct input *b = inputs->items; b < a; b++)
            if (a->group != b->group && ran_together(a, b))
                merge_groups(inputs, a->group, b->group);
    size_t job = inputs->items->group;
    VEC_EACH (input, inputs)
        if (input->group != job && completes(inputs, input->group, job))
            merge_groups(inputs, input->group, job);
}

void inputs_keep_one_job(struct job *job) {
    size_t count = job->analyses.count;
    if (count < 2)
        return;
    input_list inputs = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&inputs, describe(job, i));
    group_inputs(&inputs);
    const struct input *newest = inputs.items;
    VEC_EACH (input, &inputs) {
        VEC_FREE(&input->ranks);
        if (input->group == newest->group)
            continue;
        size_t index = (size_t)(input->source - job->inputs.sources.items);
        struct analysis **analysis = &job->analyses.items[index];
        bool displaces = newest->has_work && !input->has_work && input->start > newest->start;
        inputs_pass_over(
            &job->inputs, input->source, displaces ? PASSED_WITHOUT_GPU : PASSED_OTHER_JOB,
            displaces ? format_text("%s", catalog_job_title(&(*analysis)->catalog)) : NULL);
        kept_events_free(job->kept.items[index]);
        analysis_free(*analysis);
        source_free(&job->inputs.sources.items[index]);
        *analysis = NULL;
    }
    VEC_FREE(&inputs);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!job->analyses.items[i])
            continue;
        job->inputs.sources.items[kept] = job->inputs.sources.items[i];
        job->analyses.items[kept] = job->analyses.items[i];
        job->endings.items[kept] = job->endings.items[i];
        job->kept.items[kept++] = job->kept.items[i];
    }
    job->inputs.sources.count = job->analyses.count = kept;
    job->endings.count = job->kept.count = kept;
}
