#include "explain/steps/live_steps.h"

#define THINNED_STEPS_MAX 64U
/* How far back to look for a step that is too long to recur in the time asked for. */
#define LOOK_BACK (600 * SECOND)
#define WARM_UP_WINDOW_STEPS 1024U
#define SCRAP_MAX SECOND
#define NOWHERE SIZE_MAX

static void drop_before(struct steps *steps, size_t marker) {
    struct sliding *sliding = &steps->sliding;
    size_t charges = marker < steps->markers.count ? steps->markers.items[marker].charges_before
                                                   : steps->charges.count;
    sliding->has_moved |= marker > 0;
    VEC_DROP_FIRST(&steps->markers, marker);
    VEC_DROP_FIRST(&steps->charges, charges);
    VEC_EACH (kept, &steps->markers)
        kept->charges_before -= (uint32_t)charges;
    sliding->unbroken_from -= MIN(sliding->unbroken_from, marker);
    sliding->thinned -= MIN(sliding->thinned, marker);
}

/* Whether the work since the last break is too little to take the place of what came before it, as
 * at the edge of a window. */
static bool is_scrap(const struct steps *steps) {
    const struct marker *markers = steps->markers.items;
    size_t first = steps->sliding.unbroken_from;
    if (!first || first == steps->markers.count)
        return first > 0;
    int64_t earlier = markers[first - 1].time - markers[0].time;
    return VEC_LAST(&steps->markers)->time - markers[first].time < MIN(earlier / 2, SCRAP_MAX);
}

void live_steps_break(struct steps *steps) {
    size_t first = steps->sliding.unbroken_from;
    if (first < steps->markers.count && is_scrap(steps)) {
        steps->charges.count = steps->markers.items[first].charges_before;
        steps->markers.count = first;
    } else if (first < steps->markers.count) {
        drop_before(steps, first);
    }
    steps->sliding.unbroken_from = steps->markers.count;
}

/* Appends a marker, and the sum of the charges from there up to another. */
static void add_thinned(struct steps *thin, const struct steps *steps, size_t from, size_t to) {
    struct marker marker = steps->markers.items[from];
    AUTO_FREE totals sum = {0};
    steps_sum(steps, marker.charges_before, steps->markers.items[to].charges_before, &sum);
    marker.charges_before = (uint32_t)thin->charges.count;
    VEC_PUSH(&thin->markers, marker);
    for (uint32_t account = 0; account < sum.count; account++)
        if (sum.items[account].ns || sum.items[account].count)
            steps_charge_one(thin, account, sum.items[account]);
}

void live_steps_make_room(struct steps *steps) {
    drop_before(steps, steps->sliding.unbroken_from);
    size_t count = steps->markers.count;
    if (count < 2) {
        drop_before(steps, count);
        return;
    }
    const struct marker *markers = steps->markers.items;
    size_t cut =
        VEC_SEARCH(marker, &steps->markers, marker->charges_before >= steps->charges.count / 2);
    cut = MIN(MAX(cut, count / 2), count - 1);
    size_t kept[2 * THINNED_STEPS_MAX + 1] = {cut};
    size_t kept_count = 1;
    /* Counted apart, or a loop inside a long step would crowd out the optimizer around it. */
    size_t optimizers = 0;
    size_t repeats = 0;
    for (size_t i = cut; i--;)
        if (markers[i].basis >= BASIS_OPTIMIZER
                ? optimizers++ < THINNED_STEPS_MAX
                : markers[i].key == steps->sliding.key && repeats++ < THINNED_STEPS_MAX)
            kept[kept_count++] = i;
    struct steps thin = {0};
    while (--kept_count)
        add_thinned(&thin, steps, kept[kept_count], kept[kept_count - 1]);
    bool saves_room = thin.charges.count <= markers[cut].charges_before / 2;
    /* In the place of the last entries before the cut. */
    size_t thinned = saves_room ? thin.markers.count : 0;
    size_t first_charge = markers[cut].charges_before - (thinned ? thin.charges.count : 0);
    for (size_t i = 0; i < thinned; i++) {
        thin.markers.items[i].charges_before += (uint32_t)first_charge;
        steps->markers.items[cut - thinned + i] = thin.markers.items[i];
    }
    for (size_t i = 0; thinned && i < thin.charges.count; i++)
        steps->charges.items[first_charge + i] = thin.charges.items[i];
    drop_before(steps, cut - thinned);
    steps->sliding.thinned = thinned;
    VEC_FREE(&thin.markers);
    VEC_FREE(&thin.charges);
}

/* The markers that count: those since the last break, or while those are a scrap, the earlier. */
struct run {
    const struct marker *markers;
    size_t first;
    size_t count;
    int64_t end;
};

static size_t previous(const struct run *run, size_t before, uint64_t key) {
    for (size_t i = before; i-- > run->first;)
        if (run->markers[i].key == key)
            return i;
    return NOWHERE;
}

/* Whether the work with that key has come twice, and is not overdue. */
static bool still_recurs(const struct run *run, uint64_t key) {
    size_t last = previous(run, run->count, key);
    size_t before = last == NOWHERE ? NOWHERE : previous(run, last, key);
    return before != NOWHERE && (run->end - run->markers[last].time) / 2 <
                                    run->markers[last].time - run->markers[before].time;
}

static size_t first_since(const struct steps *steps, const struct run *run, int64_t time) {
    size_t index = VEC_SEARCH(marker, &steps->markers, marker->time >= time);
    return MIN(MAX(index, MAX(run->first, steps->sliding.thinned)), run->count - 1);
}

static bool find_anchor(const struct steps *steps, const struct run *run, int64_t length,
                        struct anchor *anchor) {
    size_t near = first_since(steps, run, run->end - length);
    bool is_found = period_find(run->markers + near, run->count - near, anchor);
    if (is_found && anchor->basis == BASIS_OPTIMIZER)
        return true;
    /* What repeats inside a long step of an optimizer is its layers or micro-batches. */
    size_t last = run->count;
    while (last > run->first && run->markers[last - 1].basis != BASIS_OPTIMIZER)
        last--;
    if (last > run->first && still_recurs(run, run->markers[last - 1].key)) {
        *anchor = (struct anchor){run->markers[last - 1].key, BASIS_OPTIMIZER};
        return true;
    }
    if (is_found && anchor->basis != BASIS_REPEAT)
        return true;
    size_t far = first_since(steps, run, run->end - LOOK_BACK);
    struct anchor slower;
    if (far == near || !period_find(run->markers + far, run->count - far, &slower) ||
        !still_recurs(run, slower.key))
        return is_found;
    *anchor = slower;
    return true;
}

/* The marker of the first step after the warm-up, by the report's rule. */
static size_t find_steady_start(const struct run *run, struct anchor anchor) {
    int64_t times[WARM_UP_WINDOW_STEPS];
    size_t indexes[WARM_UP_WINDOW_STEPS];
    size_t count = 0;
    for (size_t i = run->first; !run->first && i < run->count && count < WARM_UP_WINDOW_STEPS;
         i++) {
        times[count] = run->markers[i].time;
        indexes[count] = i;
        count += run->markers[i].key == anchor.key;
    }
    return count ? indexes[period_count_warm_up(times, count, anchor.basis, false)] : 0;
}

struct live_steps live_steps_measure(struct steps *steps, int64_t length) {
    struct live_steps recent = {0};
    size_t unbroken_from = steps->sliding.unbroken_from;
    size_t count = is_scrap(steps) ? unbroken_from : steps->markers.count;
    if (!count)
        return recent;
    const struct marker *markers = steps->markers.items;
    struct run run = {markers, unbroken_from < count ? unbroken_from : 0, count,
                      markers[count - 1].time};
    struct anchor anchor = {0};
    size_t first = first_since(steps, &run, run.end - length);
    size_t last = count - 1;
    if (find_anchor(steps, &run, length, &anchor)) {
        steps->sliding.key = anchor.key;
        recent.basis = anchor.basis;
        first = last = previous(&run, count, anchor.key);
        size_t steady_from = steps->sliding.has_moved ? 0 : find_steady_start(&run, anchor);
        for (size_t earlier;
             markers[last].time - markers[first].time < length && first > steady_from &&
             (earlier = previous(&run, first, anchor.key)) != NOWHERE;
             recent.steps++)
            first = earlier;
    } else if (first > MAX(run.first, steps->sliding.thinned)) {
        first--;
    }
    recent.start = markers[first].time;
    recent.end = markers[last].time;
    size_t after = recent.steps ? last : count;
    steps_sum(steps, markers[first].charges_before,
              after < steps->markers.count ? markers[after].charges_before : steps->charges.count,
              &recent.totals);
    return recent;
}
