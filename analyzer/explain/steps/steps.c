#include "explain/steps/steps.h"

#include "explain/steps/live_steps.h"

#define BATCH_MARKERS (1U << 18)
#define BATCH_CHARGES (1U << 20)
#define CANDIDATES_MAX 8U
#define STEPS_MIN 2U
#define OPTIMIZERS_PER_STEP_MAX 4U
#define DURATIONS_MAX (1U << 16)
#define MILESTONES_MAX 12U
#define LEARNING_PERIOD (2 * SECOND)
#define LEARNT_STEPS_MIN 3
/* Steps that take this many times their usual work have stopped. */
#define OVERDUE 3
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
        bool mends = (candidate->is_broken || candidate->is_counted) && candidate->boundaries;
        candidate->is_counted &= !candidate->is_broken;
        candidate->is_broken = false;
        if (mends) {
            candidate->mended_in_batch = indexes.items[0];
            candidate->left_out_ns += candidate->is_counted ? 0 : times.items[0] - candidate->end;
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

/* The spacing suits the steps known so far. It only doubles, so each stretch of it keeps its first
 * milestone. */
static void pass_boundaries(struct steady_state *candidate, uint64_t count, int64_t time,
                            const totals *now) {
    uint64_t spacing = 1;
    while (spacing * MILESTONES_MAX < candidate->boundaries)
        spacing *= 2;
    candidate->boundaries_passed += count;
    uint64_t step = candidate->boundaries_passed - 1;
    if (!count || (candidate->milestones.count &&
                   VEC_LAST(&candidate->milestones)->step / spacing == step / spacing))
        return;
    struct milestone *milestones = candidate->milestones.items;
    size_t kept = 0;
    VEC_EACH (milestone, &candidate->milestones) {
        if (kept && milestones[kept - 1].step / spacing == milestone->step / spacing)
            VEC_FREE(&milestone->totals);
        else
            milestones[kept++] = *milestone;
    }
    candidate->milestones.count = kept;
    VEC_PUSH(&candidate->milestones, (struct milestone){.step = step, .time = time});
    totals_copy(&VEC_LAST(&candidate->milestones)->totals, now);
}

void steps_pass_counted(struct steps *steps, struct steady_state *candidate, uint64_t count,
                        int64_t time) {
    candidate->boundaries += count;
    pass_boundaries(candidate, count, time, &steps->totals);
}

static void measure_size(const struct steps *steps, struct step_size *size, bool ends_whole_step) {
    size->phase = size->steps || ends_whole_step ? size->phase : steps->phases.loop_phase;
    size->steps += ends_whole_step;
    size->has_stopped = false;
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++) {
        double now = steps->units[size->phase][unit];
        size->units[unit] += ends_whole_step ? now - size->at_end[unit] : 0;
        size->at_end[unit] = now;
    }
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
    if (!marker || !marker->ends_pause || !steps->phases.visits.roles)
        return;
    const struct account *accounts = steps->phases.visits.accounts->list.items;
    for (size_t i = from; i < to; i++)
        if (profile_leaves_out_in_pause(&accounts[steps->charges.items[i].account]))
            steps_sum(steps, i, i + 1, &steps->profile.paused);
}

static void count_units(struct steps *steps, const struct marker *marker) {
    uint8_t phase = steps->phases.loop_phase;
    for (enum unit unit = marker->is_hooked ? UNIT_HOOKED : UNIT_WORK; unit < UNIT_COUNT; unit++) {
        steps->units[phase][unit]++;
        steps->profile.units[phase][unit]++;
    }
}

/* Scaling by time needs a fair share of the pauses, which a window amid a step lacks. */
static void learn(struct steps *steps, int64_t time, bool ends_window) {
    struct profile *profile = &steps->profile;
    bool has_whole_steps = (time - profile->learnt_at) / LEARNT_STEPS_MIN >= steps_usual_ns(steps);
    if (!has_whole_steps && ends_window && steps->unit == UNIT_WORK)
        profile_skip(profile, &steps->totals, time);
    else if (steps->phases.visits.roles)
        profile_learn(profile, steps->phases.visits.accounts, &steps->totals, time,
                      has_whole_steps);
}

static void pass_marker(struct steps *steps, struct steady_state *candidate, size_t index) {
    int64_t time = steps->markers.items[index].time;
    if (index == candidate->first_of_all_in_batch)
        totals_copy(&candidate->at_first, &steps->totals);
    if (index == candidate->first_in_batch)
        totals_copy(&candidate->at_start, &steps->totals);
    bool mends = index == candidate->mended_in_batch;
    bool ends_whole_step = candidate->boundaries_passed && !mends;
    if (mends && candidate->is_counted)
        steps_pass_counted(
            steps, candidate,
            (uint64_t)(steps_in(steps, &candidate->size, candidate->size.at_end) + 0.5), time);
    else if (mends)
        leave_out_step(candidate, &steps->totals);
    else if (ends_whole_step || index == candidate->first_in_batch)
        pass_boundaries(candidate, 1, time, &steps->totals);
    candidate->is_counted = false;
    measure_size(steps, &candidate->size, ends_whole_step);
    if (index == candidate->last_in_batch)
        totals_copy(&candidate->at_end, &steps->totals);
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

static void close_batch(struct steps *steps) {
    find_candidates(steps);
    VEC_EACH (candidate, &steps->candidates)
        find_boundaries(steps, candidate);
    phase_books_open(&steps->phases, steps->markers.items, steps->markers.count);
    const struct steady_state *best = choose(steps);
    size_t applied = 0;
    for (size_t i = 0; i < steps->markers.count; i++) {
        const struct marker *marker = &steps->markers.items[i];
        apply_charges(steps, marker, applied);
        applied = marker->charges_before;
        VEC_EACH (candidate, &steps->candidates)
            if (marker->key == candidate->anchor.key)
                pass_marker(steps, candidate, i);
        /* Start-up stands for nothing that follows. */
        if (best && i == best->first_in_batch) {
            profile_forget(&steps->profile);
            profile_skip(&steps->profile, &steps->totals, marker->time);
        } else if (steps->phases.visits.roles &&
                   marker->time - steps->profile.learnt_at >= LEARNING_PERIOD) {
            learn(steps, marker->time, false);
        }
        count_units(steps, marker);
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
    learn(steps, steps->phases.last_time, true);
    phase_visits_break(&steps->phases.visits);
    VEC_EACH (candidate, &steps->candidates) {
        struct step_size *size = &candidate->size;
        candidate->is_broken = true;
        size->has_stopped |=
            MIN(steps_in(steps, size, size->at_end),
                steps_in(steps, size, steps->units_at_window[size->phase])) > OVERDUE;
    }
}

int64_t steps_usual_ns(const struct steps *steps) {
    const struct steady_state *best = choose(steps);
    return best ? length_of(best) / (int64_t)MAX(best->boundaries - 1, 1) : 0;
}

void steps_shelve(struct steps *steps) {
    close_batch(steps);
    VEC_FREE(&steps->markers);
    VEC_FREE(&steps->charges);
    VEC_FREE(&steps->phases.visits.list);
    profile_free(&steps->profile);
    profile_forget(&steps->profile);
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
    profile_free(&steps->profile);
    VEC_FREE(&steps->totals);
    VEC_FREE(&steps->markers);
    VEC_FREE(&steps->charges);
    VEC_FREE(&steps->candidates);
}
