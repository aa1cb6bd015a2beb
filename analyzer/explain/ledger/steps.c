#include "explain/ledger/steps.h"

#include "explain/ledger/live_steps.h"

#define BATCH_MARKERS (1U << 18)
#define BATCH_CHARGES (1U << 20)
#define CANDIDATES_MAX 8U
#define STEPS_MIN 2U
#define OPTIMIZERS_PER_STEP_MAX 4U
#define DURATIONS_MAX (1U << 16)
#define MILESTONES_MAX 12U
#define NOWHERE SIZE_MAX

static void free_candidate(struct steady_state *candidate) {
    VEC_FREE(&candidate->at_start);
    VEC_FREE(&candidate->at_end);
    VEC_FREE(&candidate->durations);
    VEC_FREE(&candidate->at_first);
    VEC_EACH (milestone, &candidate->milestones)
        VEC_FREE(&milestone->totals);
    VEC_FREE(&candidate->milestones);
    VEC_FREE(&candidate->warm_up_durations);
}

static int64_t length_of(const struct steady_state *candidate) {
    return candidate->end - candidate->start - candidate->left_out_ns;
}

static double merit(const struct steady_state *candidate) {
    static const double WEIGHTS[] = {
        [BASIS_REPEAT] = 1, [BASIS_LOOP] = 2, [BASIS_OPTIMIZER] = 20, [BASIS_ANNOTATION] = 1e9};
    return (double)length_of(candidate) * WEIGHTS[candidate->anchor.basis];
}

static void make_room(struct steps *steps) {
    if (steps->candidates.count < CANDIDATES_MAX)
        return;
    struct steady_state *worst = steps->candidates.items;
    VEC_EACH (candidate, &steps->candidates)
        if (merit(candidate) < merit(worst))
            worst = candidate;
    free_candidate(worst);
    *worst = steps->candidates.items[--steps->candidates.count];
}

static void add_candidate(struct steps *steps, struct anchor anchor) {
    VEC_EACH (candidate, &steps->candidates)
        if (candidate->anchor.key == anchor.key)
            return;
    make_room(steps);
    VEC_PUSH(&steps->candidates, (struct steady_state){.anchor = anchor});
}

/* The loop that was running goes on under its new key. An optimizer's key does not change. */
static void carry_loop_over(struct steps *steps, struct anchor anchor) {
    struct steady_state *latest = NULL;
    VEC_EACH (candidate, &steps->candidates)
        if (candidate->boundaries > STEPS_MIN && (!latest || merit(candidate) > merit(latest)))
            latest = candidate;
    if (latest && latest->anchor.basis < BASIS_OPTIMIZER && anchor.basis < BASIS_OPTIMIZER)
        latest->anchor.key = anchor.key;
    steps->keys_have_changed = false;
}

static void find_candidates(struct steps *steps) {
    const struct marker *markers = steps->markers.items;
    size_t count = steps->markers.count;
    VEC_EACH (marker, &steps->markers)
        if (marker->basis == BASIS_ANNOTATION)
            add_candidate(steps, (struct anchor){marker->key, BASIS_ANNOTATION});
    struct anchor anchor = {0};
    bool is_found = count && period_find(markers, count, &anchor);
    /* A step can be so long that a batch holds too few to show that it recurs. */
    VEC_EACH (marker, &steps->markers) {
        if (marker->basis == BASIS_OPTIMIZER && !(is_found && anchor.basis == BASIS_OPTIMIZER)) {
            add_candidate(steps, (struct anchor){marker->key, BASIS_OPTIMIZER});
            break;
        }
    }
    if (!is_found)
        return;
    if (steps->keys_have_changed)
        carry_loop_over(steps, anchor);
    add_candidate(steps, anchor);
    size_t rest = count;
    while (rest && markers[rest - 1].basis != BASIS_OPTIMIZER)
        rest--;
    if (rest && period_find(markers + rest, count - rest, &anchor))
        add_candidate(steps, anchor);
}

static void find_boundaries(const struct steps *steps, struct steady_state *candidate) {
    AUTO_FREE VEC(int64_t) times = {0};
    AUTO_FREE VEC(size_t) indexes = {0};
    for (size_t i = 0; i < steps->markers.count; i++) {
        if (steps->markers.items[i].key == candidate->anchor.key) {
            VEC_PUSH(&times, steps->markers.items[i].time);
            VEC_PUSH(&indexes, i);
        }
    }
    candidate->first_of_all_in_batch = candidate->first_in_batch = candidate->last_in_batch =
        NOWHERE;
    candidate->mended_in_batch = NOWHERE;
    size_t skipped = candidate->boundaries || steps->is_resumed
                         ? 0
                         : period_count_warm_up(times.items, times.count, candidate->anchor.basis,
                                                steps->is_warm);
    if (skipped < times.count) {
        bool mends = candidate->is_broken && candidate->boundaries;
        candidate->is_broken = false;
        if (mends) {
            candidate->mended_in_batch = indexes.items[0];
            candidate->left_out_ns += times.items[0] - candidate->end;
        }
        for (size_t i = skipped + (!candidate->boundaries || mends);
             i < times.count && candidate->durations.count < DURATIONS_MAX; i++)
            VEC_PUSH(&candidate->durations,
                     times.items[i] - (i ? times.items[i - 1] : candidate->end));
        if (!candidate->boundaries) {
            for (size_t i = 0; i < skipped; i++)
                VEC_PUSH(&candidate->warm_up_durations, times.items[i + 1] - times.items[i]);
            candidate->first_of_all_in_batch = indexes.items[0];
            candidate->first_in_batch = indexes.items[skipped];
            candidate->start = times.items[skipped];
        }
        candidate->last_in_batch = *VEC_LAST(&indexes);
        candidate->end = *VEC_LAST(&times);
        candidate->boundaries += times.count - skipped - mends;
    }
}

/* The spacing suits the steps known so far. It only doubles, so earlier milestones stay on it. */
static void pass_boundary(struct steady_state *candidate, int64_t time, const totals *now) {
    uint64_t spacing = 1;
    while (spacing * MILESTONES_MAX < candidate->boundaries)
        spacing *= 2;
    uint64_t step = candidate->boundaries_passed++;
    if (step % spacing)
        return;
    VEC_EACH (milestone, &candidate->milestones)
        if (milestone->step % spacing)
            VEC_FREE(&milestone->totals);
    VEC_KEEP_IF(milestone, &candidate->milestones, milestone->step % spacing == 0);
    VEC_PUSH(&candidate->milestones, (struct milestone){.step = step, .time = time});
    totals_copy(&VEC_LAST(&candidate->milestones)->totals, now);
}

static void leave_out_step(struct steady_state *candidate, const totals *now) {
    AUTO_FREE totals step = {0};
    totals_between(&step, &candidate->at_end, now);
    totals_add(&candidate->at_start, &step);
    VEC_EACH (milestone, &candidate->milestones)
        totals_add(&milestone->totals, &step);
}

/* Up to a marker, or with NULL to the end. */
static void apply_charges(struct steps *steps, const struct marker *marker, size_t from) {
    size_t to = marker ? marker->charges_before : steps->charges.count;
    phase_books_enter(&steps->phases, marker, from < to ? steps->charges.items + from : NULL,
                      to - from, &steps->totals);
    steps_sum(steps, from, to, &steps->totals);
}

static void close_batch(struct steps *steps) {
    find_candidates(steps);
    VEC_EACH (candidate, &steps->candidates)
        find_boundaries(steps, candidate);
    phase_books_open(&steps->phases, steps->markers.items, steps->markers.count);
    size_t applied = 0;
    for (size_t i = 0; i < steps->markers.count; i++) {
        apply_charges(steps, &steps->markers.items[i], applied);
        applied = steps->markers.items[i].charges_before;
        VEC_EACH (candidate, &steps->candidates) {
            if (steps->markers.items[i].key != candidate->anchor.key)
                continue;
            if (i == candidate->first_of_all_in_batch)
                totals_copy(&candidate->at_first, &steps->totals);
            if (i == candidate->first_in_batch)
                totals_copy(&candidate->at_start, &steps->totals);
            bool is_steady = candidate->boundaries_passed || i == candidate->first_in_batch;
            if (i == candidate->mended_in_batch)
                leave_out_step(candidate, &steps->totals);
            else if (is_steady)
                pass_boundary(candidate, steps->markers.items[i].time, &steps->totals);
            if (i == candidate->last_in_batch)
                totals_copy(&candidate->at_end, &steps->totals);
        }
    }
    apply_charges(steps, NULL, applied);
    steps->markers.count = 0;
    steps->charges.count = 0;
}

void steps_charge(struct steps *steps, struct charge_set *set) {
    VEC_EACH (charge, &set->charges)
        steps_charge_one(steps, charge->account, charge->amount);
    set->charges.count = 0;
}

struct marker *steps_mark(struct steps *steps, int64_t time, uint64_t key, enum step_basis basis) {
    size_t divisor = MAX(steps->batch_divisor, 1);
    if (steps->markers.count * divisor >= BATCH_MARKERS ||
        steps->charges.count * divisor >= BATCH_CHARGES)
        (steps->sliding.is_used ? live_steps_make_room : close_batch)(steps);
    VEC_PUSH(&steps->markers, (struct marker){.time = time,
                                              .key = key,
                                              .charges_before = (uint32_t)steps->charges.count,
                                              .basis = (uint8_t)basis});
    return VEC_LAST(&steps->markers);
}

void steps_break(struct steps *steps) {
    (steps->sliding.is_used ? live_steps_break : close_batch)(steps);
    VEC_EACH (candidate, &steps->candidates)
        candidate->is_broken = true;
}

void steps_shelve(struct steps *steps) {
    close_batch(steps);
    VEC_FREE(&steps->markers);
    VEC_FREE(&steps->charges);
    VEC_FREE(&steps->phases.visits.list);
}

void steps_add_edge(struct steps *steps, int64_t ns) {
    VEC_EACH (candidate, &steps->candidates)
        candidate->edge_ns += candidate->boundaries ? ns : 0;
}

void steps_resume(struct steps *steps, const struct digest *earlier) {
    steps->is_resumed = true;
    steps->earlier_key = earlier->has_boundary ? earlier->anchor : 0;
    if (earlier->has_boundary)
        add_candidate(steps, (struct anchor){earlier->anchor, earlier->basis});
}

static struct steady_state *best_candidate(const struct steps *steps, bool by_optimizer) {
    struct steady_state *best = NULL;
    VEC_EACH (candidate, &steps->candidates)
        if (candidate->anchor.basis != BASIS_ANNOTATION &&
            (candidate->anchor.basis == BASIS_OPTIMIZER) == by_optimizer &&
            candidate->boundaries > STEPS_MIN && candidate->end > candidate->start &&
            (!best || merit(candidate) > merit(best)))
            best = candidate;
    return best;
}

/* A job that never calls the profiler's step() has one annotated step, around all of its own. */
static bool holds_whole_loop(const struct steady_state *annotated,
                             const struct steady_state *training) {
    return training && annotated->boundaries == 2 && training->boundaries > OPTIMIZERS_PER_STEP_MAX;
}

/* What repeats before an optimizer's steps is start-up. What repeats after them is the job itself
 * only if it is far longer, as when a few eager steps warm up a CUDA graph. */
static struct steady_state *choose(const struct steps *steps) {
    struct steady_state *training = best_candidate(steps, true);
    VEC_EACH (candidate, &steps->candidates)
        if (candidate->anchor.basis == BASIS_ANNOTATION && candidate->end > candidate->start &&
            !holds_whole_loop(candidate, training))
            return candidate;
    struct steady_state *other = best_candidate(steps, false);
    if (!training || !other)
        return training ? training : other;
    int64_t afterwards = other->end - MAX(other->start, training->end);
    bool far_longer = MIN(afterwards, length_of(other)) / FAR_LONGER > length_of(training);
    return far_longer ? other : training;
}

struct steady_state *steps_finish(struct steps *steps) {
    steps_shelve(steps);
    struct steady_state *best = choose(steps);
    VEC_EACH (earlier, &steps->candidates) {
        if (!steps->earlier_key || earlier->anchor.key != steps->earlier_key ||
            !earlier->boundaries)
            continue;
        bool trained = earlier->anchor.basis == BASIS_OPTIMIZER;
        if (!best || trained != (best->anchor.basis == BASIS_OPTIMIZER))
            return !best || trained ? earlier : best;
        if (length_of(earlier) >= length_of(best) / 2)
            return earlier;
    }
    return best;
}

void steps_count_warm_up_as_steady(struct steady_state *state) {
    VEC_EACH (duration, &state->warm_up_durations) {
        VEC_PUSH(&state->durations, *duration);
        state->start -= *duration;
        state->boundaries++;
    }
    state->warm_up_durations.count = 0;
    totals_copy(&state->at_start, &state->at_first);
}

void steps_free(struct steps *steps) {
    VEC_EACH (candidate, &steps->candidates)
        free_candidate(candidate);
    phase_books_free(&steps->phases);
    VEC_FREE(&steps->totals);
    VEC_FREE(&steps->markers);
    VEC_FREE(&steps->charges);
    VEC_FREE(&steps->candidates);
}
