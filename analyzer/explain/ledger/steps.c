#include "explain/ledger/steps.h"

#include "explain/ledger/live_steps.h"

#define BATCH_MARKERS (1U << 18)
#define BATCH_CHARGES (1U << 20)
#define NOMINEES_MAX 8U
#define STEPS_MIN 2U
#define OPTIMIZERS_PER_STEP_MAX 4U
#define DURATIONS_MAX (1U << 16)
#define MILESTONES_MAX 12U
#define NOWHERE SIZE_MAX

static void free_nominee(struct steady_state *nominee) {
    VEC_FREE(&nominee->at_start);
    VEC_FREE(&nominee->at_end);
    VEC_FREE(&nominee->durations);
    VEC_FREE(&nominee->at_first);
    VEC_EACH (milestone, &nominee->milestones)
        VEC_FREE(&milestone->totals);
    VEC_FREE(&nominee->milestones);
    VEC_FREE(&nominee->warm_up_durations);
}

static int64_t length_of(const struct steady_state *nominee) {
    return nominee->end - nominee->start - nominee->left_out_ns;
}

static double merit(const struct steady_state *nominee) {
    static const double WEIGHTS[] = {
        [BASIS_REPEAT] = 1, [BASIS_LOOP] = 2, [BASIS_OPTIMIZER] = 20, [BASIS_ANNOTATION] = 1e9};
    return (double)length_of(nominee) * WEIGHTS[nominee->anchor.basis];
}

static void make_room(struct steps *steps) {
    if (steps->nominees.count < NOMINEES_MAX)
        return;
    struct steady_state *worst = steps->nominees.items;
    VEC_EACH (nominee, &steps->nominees)
        if (merit(nominee) < merit(worst))
            worst = nominee;
    free_nominee(worst);
    *worst = steps->nominees.items[--steps->nominees.count];
}

static void add_nominee(struct steps *steps, struct anchor anchor) {
    VEC_EACH (nominee, &steps->nominees)
        if (nominee->anchor.key == anchor.key)
            return;
    make_room(steps);
    VEC_PUSH(&steps->nominees, (struct steady_state){.anchor = anchor});
}

/* The loop that was running goes on under its new key. An optimizer's key does not change. */
static void carry_loop_over(struct steps *steps, struct anchor anchor) {
    struct steady_state *latest = NULL;
    VEC_EACH (nominee, &steps->nominees)
        if (nominee->boundaries > STEPS_MIN && (!latest || merit(nominee) > merit(latest)))
            latest = nominee;
    if (latest && latest->anchor.basis < BASIS_OPTIMIZER && anchor.basis < BASIS_OPTIMIZER)
        latest->anchor.key = anchor.key;
    steps->keys_have_changed = false;
}

static void nominate(struct steps *steps) {
    const struct marker *markers = steps->markers.items;
    size_t count = steps->markers.count;
    VEC_EACH (marker, &steps->markers)
        if (marker->basis == BASIS_ANNOTATION)
            add_nominee(steps, (struct anchor){marker->key, BASIS_ANNOTATION});
    struct anchor anchor = {0};
    bool is_found = count && period_find(markers, count, &anchor);
    /* A step can be so long that a batch holds too few to show that it recurs. */
    VEC_EACH (marker, &steps->markers) {
        if (marker->basis == BASIS_OPTIMIZER && !(is_found && anchor.basis == BASIS_OPTIMIZER)) {
            add_nominee(steps, (struct anchor){marker->key, BASIS_OPTIMIZER});
            break;
        }
    }
    if (!is_found)
        return;
    if (steps->keys_have_changed)
        carry_loop_over(steps, anchor);
    add_nominee(steps, anchor);
    size_t rest = count;
    while (rest && markers[rest - 1].basis != BASIS_OPTIMIZER)
        rest--;
    if (rest && period_find(markers + rest, count - rest, &anchor))
        add_nominee(steps, anchor);
}

static void find_boundaries(const struct steps *steps, struct steady_state *nominee) {
    AUTO_FREE VEC(int64_t) times = {0};
    AUTO_FREE VEC(size_t) indexes = {0};
    for (size_t i = 0; i < steps->markers.count; i++) {
        if (steps->markers.items[i].key == nominee->anchor.key) {
            VEC_PUSH(&times, steps->markers.items[i].time);
            VEC_PUSH(&indexes, i);
        }
    }
    nominee->first_of_all_in_batch = nominee->first_in_batch = nominee->last_in_batch = NOWHERE;
    nominee->mended_in_batch = NOWHERE;
    size_t skipped =
        nominee->boundaries || steps->is_resumed
            ? 0
            : period_count_warm_up(times.items, times.count, nominee->anchor.basis, steps->is_warm);
    if (skipped < times.count) {
        bool mends = nominee->is_broken && nominee->boundaries;
        nominee->is_broken = false;
        if (mends) {
            nominee->mended_in_batch = indexes.items[0];
            nominee->left_out_ns += times.items[0] - nominee->end;
        }
        for (size_t i = skipped + (!nominee->boundaries || mends);
             i < times.count && nominee->durations.count < DURATIONS_MAX; i++)
            VEC_PUSH(&nominee->durations, times.items[i] - (i ? times.items[i - 1] : nominee->end));
        if (!nominee->boundaries) {
            for (size_t i = 0; i < skipped; i++)
                VEC_PUSH(&nominee->warm_up_durations, times.items[i + 1] - times.items[i]);
            nominee->first_of_all_in_batch = indexes.items[0];
            nominee->first_in_batch = indexes.items[skipped];
            nominee->start = times.items[skipped];
        }
        nominee->last_in_batch = *VEC_LAST(&indexes);
        nominee->end = *VEC_LAST(&times);
        nominee->boundaries += times.count - skipped - mends;
    }
}

/* The spacing suits the steps known so far. It only doubles, so earlier milestones stay on it. */
static void pass_boundary(struct steady_state *nominee, int64_t time, const totals *now) {
    uint64_t spacing = 1;
    while (spacing * MILESTONES_MAX < nominee->boundaries)
        spacing *= 2;
    uint64_t step = nominee->boundaries_passed++;
    if (step % spacing)
        return;
    VEC_EACH (milestone, &nominee->milestones)
        if (milestone->step % spacing)
            VEC_FREE(&milestone->totals);
    VEC_KEEP_IF(milestone, &nominee->milestones, milestone->step % spacing == 0);
    VEC_PUSH(&nominee->milestones, (struct milestone){.step = step, .time = time});
    totals_copy(&VEC_LAST(&nominee->milestones)->totals, now);
}

static void leave_out_step(struct steady_state *nominee, const totals *now) {
    AUTO_FREE totals step = {0};
    totals_between(&step, &nominee->at_end, now);
    totals_add(&nominee->at_start, &step);
    VEC_EACH (milestone, &nominee->milestones)
        totals_add(&milestone->totals, &step);
}

static void close_batch(struct steps *steps) {
    nominate(steps);
    VEC_EACH (nominee, &steps->nominees)
        find_boundaries(steps, nominee);
    size_t applied = 0;
    for (size_t i = 0; i < steps->markers.count; i++) {
        steps_sum(steps, applied, steps->markers.items[i].charges_before, &steps->totals);
        applied = steps->markers.items[i].charges_before;
        VEC_EACH (nominee, &steps->nominees) {
            if (steps->markers.items[i].key != nominee->anchor.key)
                continue;
            if (i == nominee->first_of_all_in_batch)
                totals_copy(&nominee->at_first, &steps->totals);
            if (i == nominee->first_in_batch)
                totals_copy(&nominee->at_start, &steps->totals);
            bool is_steady = nominee->boundaries_passed || i == nominee->first_in_batch;
            if (i == nominee->mended_in_batch)
                leave_out_step(nominee, &steps->totals);
            else if (is_steady)
                pass_boundary(nominee, steps->markers.items[i].time, &steps->totals);
            if (i == nominee->last_in_batch)
                totals_copy(&nominee->at_end, &steps->totals);
        }
    }
    steps_sum(steps, applied, steps->charges.count, &steps->totals);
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
    VEC_EACH (nominee, &steps->nominees)
        nominee->is_broken = true;
}

void steps_shelve(struct steps *steps) {
    close_batch(steps);
    VEC_FREE(&steps->markers);
    VEC_FREE(&steps->charges);
}

void steps_add_edge(struct steps *steps, int64_t ns) {
    VEC_EACH (nominee, &steps->nominees)
        nominee->edge_ns += nominee->boundaries ? ns : 0;
}

void steps_resume(struct steps *steps, const struct digest *earlier) {
    steps->is_resumed = true;
    steps->earlier_key = earlier->has_boundary ? earlier->anchor : 0;
    if (earlier->has_boundary)
        add_nominee(steps, (struct anchor){earlier->anchor, earlier->basis});
}

static struct steady_state *best_nominee(const struct steps *steps, bool by_optimizer) {
    struct steady_state *best = NULL;
    VEC_EACH (nominee, &steps->nominees)
        if (nominee->anchor.basis != BASIS_ANNOTATION &&
            (nominee->anchor.basis == BASIS_OPTIMIZER) == by_optimizer &&
            nominee->boundaries > STEPS_MIN && nominee->end > nominee->start &&
            (!best || merit(nominee) > merit(best)))
            best = nominee;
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
    struct steady_state *training = best_nominee(steps, true);
    VEC_EACH (nominee, &steps->nominees)
        if (nominee->anchor.basis == BASIS_ANNOTATION && nominee->end > nominee->start &&
            !holds_whole_loop(nominee, training))
            return nominee;
    struct steady_state *other = best_nominee(steps, false);
    if (!training || !other)
        return training ? training : other;
    int64_t afterwards = other->end - MAX(other->start, training->end);
    bool far_longer = MIN(afterwards, length_of(other)) / FAR_LONGER > length_of(training);
    return far_longer ? other : training;
}

struct steady_state *steps_finish(struct steps *steps) {
    steps_shelve(steps);
    struct steady_state *best = choose(steps);
    VEC_EACH (earlier, &steps->nominees) {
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
    VEC_EACH (nominee, &steps->nominees)
        free_nominee(nominee);
    VEC_FREE(&steps->totals);
    VEC_FREE(&steps->markers);
    VEC_FREE(&steps->charges);
    VEC_FREE(&steps->nominees);
}
