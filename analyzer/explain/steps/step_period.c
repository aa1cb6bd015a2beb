#include "explain/steps/step_period.h"

#include "util/map.h"
#include "util/vec.h"

#define OCCURRENCES_MIN 3U
#define UNEVEN_OCCURRENCES_MIN 10U
/* A key votes only if its usual spacing accounts for this much of the time that it spans. */
#define EVENNESS_MIN 0.6
/* Layers repeat too, and have more distinct kernels than the loop around them. */
#define IN_MODEL_WEIGHT 0.001
#define UPLOAD_WEIGHT 2.0
/* What repeats faster than this is more likely an inner loop, and counts for less in proportion. */
#define SHORT_STEP_NS 1e6
#define ENCLOSING_KEYS_MIN 2U
/* With fewer rounds, or more repeats in each, a loop is more likely one of epochs. */
#define BATCHES_MIN 10U
#define LAYERS_MAX 256
#define WARM_UP_STEPS_MAX 10U

struct series {
    const struct marker *first;
    const struct marker *last;
    VEC(int64_t) spacings; /* in pieces of work */
    int64_t period;
    int64_t even_time;
};

typedef VEC(struct series) series_list;

/* The value that `percent` of them do not exceed. */
static int64_t percentile(const int64_t *values, size_t count, size_t percent) {
    int64_t *items = copy_bytes(values, count * sizeof *values);
    size_t wanted = (count - 1) * percent / 100;
    uint64_t choice = count;
    /* Each round keeps the side of a value that holds the answer. Most values are often equal. */
    for (;;) {
        choice = hash_words(choice, count);
        int64_t pivot = items[choice % count];
        size_t below = 0;
        size_t above = 0;
        for (size_t i = 0; i < count; i++) {
            below += items[i] < pivot;
            above += items[i] > pivot;
        }
        if (wanted >= below && wanted < count - above) {
            free(items);
            return pivot;
        }
        bool is_below = wanted < below;
        wanted -= is_below ? 0 : count - above;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (is_below ? items[i] < pivot : items[i] > pivot)
                items[kept++] = items[i];
        count = kept;
    }
}

int64_t period_median(const int64_t *values, size_t count) {
    return percentile(values, count, 50);
}

static void gather(series_list *all, const struct marker *markers, size_t count) {
    struct map index = {0};
    for (const struct marker *marker = markers; marker < markers + count; marker++) {
        uint32_t found = map_get(&index, marker->key);
        if (found && all->items) {
            struct series *series = &all->items[found - 1];
            VEC_PUSH(&series->spacings, marker - series->last);
            series->last = marker;
        } else {
            VEC_PUSH(all, (struct series){.first = marker, .last = marker});
            map_put(&index, marker->key, (uint32_t)all->count);
        }
    }
    map_free(&index);
}

static int64_t span_of(const struct series *series) {
    return series->last->time - series->first->time;
}

static bool recurs(const struct series *series, size_t times) {
    return series->spacings.count + 1 >= times && span_of(series) > 0;
}

/* Moving a model's weights to the GPU repeats as well. */
static bool only_uploads(const struct marker *marker, int64_t count) {
    while (count && marker->is_upload)
        marker++, count--;
    return !count;
}

static void measure_evenness(struct series *series) {
    if (!recurs(series, OCCURRENCES_MIN))
        return;
    series->period = percentile(series->spacings.items, series->spacings.count, 50);
    const struct marker *marker = series->first;
    VEC_EACH (spacing, &series->spacings) {
        if (llabs(*spacing - series->period) <= series->period / 8 &&
            !only_uploads(marker, *spacing))
            series->even_time += marker[*spacing].time - marker->time;
        marker += *spacing;
    }
    if ((double)series->even_time < EVENNESS_MIN * (double)span_of(series))
        series->even_time = 0;
}

static const struct series *most_frequent(const series_list *all, enum step_basis basis,
                                          size_t times, int64_t work) {
    const struct series *best = NULL;
    VEC_EACH (series, all)
        if (series->first->basis >= basis && series->first->basis != BASIS_ANNOTATION &&
            recurs(series, times) && series->last - series->first >= work &&
            !only_uploads(series->first, series->last - series->first) &&
            (!best || series->spacings.count > best->spacings.count))
            best = series;
    return best;
}

DEFINE_ORDER(compare_periods, struct series,
             COMPARE(a->period, b->period)
                 ?: (COMPARE(a->spacings.count, b->spacings.count) ?: COMPARE(a->first, b->first)))

/* Among a model's own kernels the longer period is the step, so theirs count by its length. */
static double votes_of(const struct series *series, size_t work_count) {
    double weight = series->first->is_upload ? UPLOAD_WEIGHT : 1.0;
    if (series->first->in_model)
        weight = IN_MODEL_WEIGHT * (double)series->period / (double)work_count;
    double step = (double)series->even_time / (double)series->spacings.count;
    return weight * (double)series->even_time * MIN(step / SHORT_STEP_NS, 1.0);
}

/* The keys that have one period. */
struct ballot {
    const struct series *leader; /* the earliest of those that agree most on how often it came */
    size_t voters;
    double votes;
    enum step_basis basis;
    bool could_be_layer;
    bool calls_model;
    const struct marker *upload;   /* in the last round, the first */
    const struct marker *download; /* and the last */
};

static struct ballot count_votes(const struct series *first, const struct series *end,
                                 size_t work_count) {
    struct ballot ballot = {.could_be_layer = true};
    const struct series *run = NULL;
    double run_votes = 0;
    double leading_votes = 0;
    for (const struct series *series = first; series < end; series++) {
        if (!series->even_time)
            continue;
        if (!run || run->spacings.count != series->spacings.count) {
            run = series;
            run_votes = 0;
        }
        run_votes += votes_of(series, work_count);
        if (run_votes >= leading_votes) {
            ballot.leader = run;
            leading_votes = run_votes;
        }
        ballot.voters++;
        ballot.votes += votes_of(series, work_count);
        ballot.could_be_layer &= !series->first->meets_host && !series->first->has_code;
        ballot.calls_model |= series->first->in_model;
        if (series->first->is_upload && (!ballot.upload || series->last < ballot.upload))
            ballot.upload = series->last;
        if (series->first->is_download && (!ballot.download || series->last > ballot.download))
            ballot.download = series->last;
        if (series->first->basis > BASIS_REPEAT)
            ballot.basis = BASIS_LOOP;
    }
    return ballot;
}

static bool holds_several(const struct ballot *outer, const struct ballot *inner) {
    return outer->leader->period >= inner->leader->period * 2;
}

/* The part of its period that lies between a batch's upload and its result; 0 without those. */
static double batch_span(const struct ballot *ballot) {
    int64_t period = ballot->leader->period;
    return ballot->upload && ballot->download
               ? (double)((ballot->download - ballot->upload + period) % period) / (double)period
               : 0;
}

/* Layers that are written as plain functions lie in that part. */
static bool passes_batch_through(const struct ballot *outer, const struct ballot *inner) {
    return batch_span(outer) > 0.5 && !inner->download && !inner->calls_model &&
           outer->leader->spacings.count >= BATCHES_MIN &&
           outer->leader->period <= LAYERS_MAX * inner->leader->period;
}

/* Steps with batches of their own lie outside it, if the outer loop only checks on them. */
static bool only_checks(const struct ballot *outer, const struct ballot *inner) {
    return inner->upload && inner->basis == BASIS_LOOP && batch_span(outer) > 0 &&
           batch_span(outer) <= 0.5 && holds_several(outer, inner) &&
           inner->leader->even_time >= outer->leader->even_time / 2;
}

/* With no code to go by, a period that never meets the host is taken for a layer if other kernels
 * recur evenly around several of it. */
static bool encloses(const struct ballot *outer, const struct ballot *inner) {
    return inner->leader && (inner->could_be_layer || passes_batch_through(outer, inner)) &&
           outer->voters >= ENCLOSING_KEYS_MIN && holds_several(outer, inner) &&
           outer->leader->even_time >= inner->leader->even_time / 2;
}

/* Keys with one period vote together, each with the time for which it kept to it. */
static const struct series *elect(series_list *all, size_t work_count, enum step_basis *basis) {
    VEC_EACH (series, all)
        measure_evenness(series);
    VEC_SORT(all, compare_periods);
    struct ballot winner = {0};
    bool has_been_enclosed = false;
    for (size_t first = 0, next = 0; first < all->count; first = next) {
        while (next < all->count && all->items[next].period == all->items[first].period)
            next++;
        struct ballot ballot = count_votes(all->items + first, all->items + next, work_count);
        if (ballot.leader && ballot.votes >= winner.votes && !only_checks(&ballot, &winner)) {
            winner = ballot;
            has_been_enclosed = false;
        } else if (ballot.leader && !has_been_enclosed && encloses(&ballot, &winner)) {
            ballot.votes = winner.votes;
            winner = ballot;
            has_been_enclosed = true;
        }
    }
    *basis = winner.basis;
    return winner.leader;
}

bool period_find(const struct marker *markers, size_t count, struct anchor *anchor) {
    AUTO_FREE series_list all = {0};
    gather(&all, markers, count);
    anchor->basis = BASIS_OPTIMIZER;
    const struct series *chosen = most_frequent(&all, BASIS_OPTIMIZER, OCCURRENCES_MIN, 0);
    if (!chosen)
        chosen = elect(&all, count, &anchor->basis);
    if (!chosen) {
        anchor->basis = BASIS_REPEAT;
        chosen = most_frequent(&all, BASIS_REPEAT, UNEVEN_OCCURRENCES_MIN, (int64_t)count / 2);
    }
    if (chosen)
        anchor->key = chosen->first->key;
    VEC_EACH (series, &all)
        VEC_FREE(&series->spacings);
    return chosen != NULL;
}

/* A pause that comes again later, such as an epoch's end, is part of the steady state. */
size_t period_count_warm_up(const int64_t *times, size_t count, enum step_basis basis,
                            bool is_warm) {
    if (count < OCCURRENCES_MIN)
        return 0;
    size_t steps = count - 1;
    AUTO_FREE int64_t *durations = allocate(steps * sizeof *durations);
    for (size_t i = 0; i < steps; i++)
        durations[i] = times[i + 1] - times[i];
    size_t early = MIN(WARM_UP_STEPS_MAX, (steps + 2) / 3);
    int64_t usual = percentile(durations + early, steps - early, 90);
    int64_t longest = percentile(durations + early, steps - early, 100);
    /* The optimizer's first step comes after the first pass through the model, others before. */
    size_t warm_up = !is_warm && (basis == BASIS_ANNOTATION ||
                                  (basis != BASIS_OPTIMIZER && steps > OCCURRENCES_MIN));
    for (size_t i = 0; i < early; i++)
        if (durations[i] > longest * 3 / 2 || (i <= warm_up && durations[i] > usual * 3 / 2))
            warm_up = MAX(warm_up, i + 1);
    return warm_up;
}
