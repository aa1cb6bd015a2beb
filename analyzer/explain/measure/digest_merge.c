#include "explain/measure/digest_merge.h"

#include "explain/steps/steps.h"

static void add_traffic(struct traffic *total, const struct traffic *part) {
    amount_add(&total->all, part->all);
    total->alone_ns += part->alone_ns;
    total->pageable_bytes += part->pageable_bytes;
    total->small_copies += part->small_copies;
    total->memory_is_unknown |= part->memory_is_unknown;
}

DEFINE_ORDER(compare_sites, struct frame_time, COMPARE(b->ns, a->ns))

static void add_sites(struct frame_time total[TOP_SITES], const struct frame_time part[TOP_SITES]) {
    struct frame_time both[2 * TOP_SITES] = {{0}};
    memcpy(both, total, TOP_SITES * sizeof *total);
    for (size_t i = 0; i < TOP_SITES && part[i].frame; i++) {
        size_t place = 0;
        while (place < TOP_SITES && both[place].frame != part[i].frame)
            place++;
        place += place == TOP_SITES ? i : 0;
        both[place] = (struct frame_time){part[i].frame, both[place].ns + part[i].ns};
    }
    sort_items(both, COUNT_OF(both), sizeof *both, compare_sites);
    memcpy(total, both, TOP_SITES * sizeof *total);
}

void stretch_add(struct stretch *total, const struct stretch *part) {
    struct period_summary *sum = &total->figures;
    const struct period_summary *figures = &part->figures;
    sum->window_ns += figures->window_ns;
    sum->busy_ns += figures->busy_ns;
    sum->idle_ns += figures->idle_ns;
    sum->own_ns += figures->own_ns;
    sum->scaled_ns += figures->scaled_ns;
    sum->hole_ns += figures->hole_ns;
    sum->queued_ns += figures->queued_ns;
    sum->collective_ns += MIN(figures->collective_ns, END_OF_TIME - sum->collective_ns);
    sum->exchange_ns += figures->exchange_ns;
    sum->collectives += figures->collectives;
    amount_add(&sum->kernels, figures->kernels);
    add_traffic(&sum->uploads, &figures->uploads);
    add_traffic(&sum->downloads, &figures->downloads);
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++)
        phase_figures_add(&sum->phases[phase], figures->phases[phase]);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        sum->causes[cause] += figures->causes[cause];
        total->avoidable_ns[cause] += part->avoidable_ns[cause];
        add_sites(total->sites[cause], part->sites[cause]);
    }
}

struct trend_point trend_point_of(const struct period_summary *figures, int64_t start, int64_t end,
                                  uint64_t steps) {
    struct trend_point point = {start, MAX(start, end), steps, figures->busy_ns,
                                {0},   figures->own_ns};
    memcpy(point.causes, figures->causes, sizeof point.causes);
    return point;
}

void trend_point_add(struct trend_point *total, const struct trend_point *later) {
    total->end = MAX(total->end, later->end);
    total->steps += later->steps;
    total->busy_ns += later->busy_ns;
    total->own_ns += later->own_ns;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        total->causes[cause] += later->causes[cause];
}

/* Room is made by merging the two neighbours that are shortest together, so points stay even. */
static void extend_trend(struct digest *digest, const struct trend_point *point) {
    struct trend_point *trend = digest->trend;
    if (digest->trend_count == TREND_POINTS_MAX) {
        size_t best = 0;
        for (size_t i = 1; i + 1 < TREND_POINTS_MAX; i++)
            if (trend[i + 1].end - trend[i].start < trend[best + 1].end - trend[best].start)
                best = i;
        trend_point_add(&trend[best], &trend[best + 1]);
        memmove(trend + best + 1, trend + best + 2,
                (--digest->trend_count - best - 1) * sizeof *trend);
    }
    trend[digest->trend_count++] = *point;
}

DEFINE_ORDER(compare_gaps, struct long_gap, COMPARE(b->end - b->start, a->end - a->start))

static struct long_gap join_gaps(const struct long_gap *first, const struct long_gap *rest) {
    bool rest_says_more =
        compare_gaps(first, rest) > 0 || (!first->frame && first->cause == rest->cause);
    const struct long_gap *named = rest_says_more ? rest : first;
    return (struct long_gap){first->end ? first->start : rest->start, MAX(first->end, rest->end),
                             named->cause, named->frame};
}

/* A gap in which one digest ends and the next begins is in both, in two pieces. */
static void merge_stalls(struct digest *digest, const struct digest *later,
                         struct long_gap closed) {
    enum { OWN = WORST_STALLS_MAX + 1 };
    struct long_gap both[OWN + WORST_STALLS_MAX] = {closed};
    memcpy(both + 1, digest->stalls, sizeof digest->stalls);
    memcpy(both + OWN, later->stalls, sizeof later->stalls);
    for (struct long_gap *first = both; first < both + OWN; first++) {
        for (struct long_gap *rest = both; rest < both + COUNT_OF(both); rest++) {
            if (first == rest || !first->end || first->end != rest->start)
                continue;
            *first = join_gaps(first, rest);
            *rest = (struct long_gap){0};
        }
    }
    sort_items(both, COUNT_OF(both), sizeof *both, compare_gaps);
    memcpy(digest->stalls, both, sizeof digest->stalls);
}

/* An open gap counts once later work ends it, and is then returned. */
static struct long_gap carry_open_gap(struct digest *digest, const struct digest *later) {
    bool is_ended = later->lead.figures.window_ns || later->steady.figures.window_ns ||
                    later->tail.figures.window_ns;
    struct long_gap closed = is_ended ? digest->open_gap : (struct long_gap){0};
    if (is_ended)
        stretch_add(digest->has_boundary ? &digest->tail : &digest->lead, &digest->open);
    if (is_ended || later->unseen_ns) {
        digest->end = MAX(digest->end, later->end);
        digest->open = later->open;
        digest->open_gap = later->open_gap;
    } else if (later->open_gap.end) {
        stretch_add(&digest->open, &later->open);
        digest->open_gap = join_gaps(&digest->open_gap, &later->open_gap);
    }
    return closed;
}

/* The end of one and the start of the other make a step, unless a part of it went unseen, or the
 * job moved on to another loop. */
static void join_steps(struct digest *digest, const struct digest *later) {
    stretch_add(&digest->tail, &later->lead);
    const struct period_summary *joint = &digest->tail.figures;
    bool is_whole =
        later->anchor == digest->anchor &&
        joint->window_ns + joint->own_ns == later->first_boundary - digest->last_boundary;
    struct trend_point first =
        trend_point_of(joint, digest->last_boundary, later->first_boundary, 1);
    if (is_whole && later->trend_count)
        trend_point_add(&first, later->trend);
    if (is_whole)
        extend_trend(digest, &first);
    for (size_t i = is_whole; i < later->trend_count; i++)
        extend_trend(digest, &later->trend[i]);
    stretch_add(is_whole ? &digest->steady : &digest->lead, &digest->tail);
    stretch_add(&digest->steady, &later->steady);
    digest->tail = later->tail;
    digest->steps += later->steps + is_whole;
    digest->anchor = later->anchor;
    digest->basis = MIN(digest->basis, later->basis);
    digest->last_boundary = MAX(digest->last_boundary, later->last_boundary);
}

static void replace_steps(struct digest *digest, const struct digest *later) {
    stretch_add(&digest->lead, &digest->steady);
    stretch_add(&digest->lead, &digest->tail);
    stretch_add(&digest->lead, &later->lead);
    digest->has_boundary = true;
    digest->basis = later->basis;
    digest->anchor = later->anchor;
    digest->steps = later->steps;
    digest->first_boundary = later->first_boundary;
    digest->last_boundary = later->last_boundary;
    digest->steady = later->steady;
    digest->tail = later->tail;
    digest->trend_count = later->trend_count;
    memcpy(digest->trend, later->trend, sizeof digest->trend);
}

static bool trains(const struct digest *digest) {
    return digest->basis >= BASIS_OPTIMIZER;
}

/* As among the steps of one batch: an optimizer's win, unless what follows is far longer. */
static bool has_better_steps(const struct digest *digest, const struct digest *later) {
    int64_t since = digest->tail.figures.window_ns + later->steady.figures.window_ns;
    return !digest->has_boundary || trains(later) ||
           since / FAR_LONGER > digest->steady.figures.window_ns;
}

void digest_merge(struct digest *digest, const struct digest *later) {
    merge_stalls(digest, later, carry_open_gap(digest, later));
    if (later->has_boundary && digest->has_boundary && trains(later) == trains(digest)) {
        join_steps(digest, later);
    } else if (later->has_boundary && has_better_steps(digest, later)) {
        replace_steps(digest, later);
    } else {
        struct stretch *rest = digest->has_boundary ? &digest->tail : &digest->lead;
        stretch_add(rest, &later->lead);
        stretch_add(rest, &later->steady);
        stretch_add(rest, &later->tail);
    }
    digest->process = later->process;
    digest->thread = later->thread;
    digest->is_cut = later->is_cut;
    digest->edge_ns += later->edge_ns;
    digest->unseen_ns += later->unseen_ns;
    digest->is_estimated |= later->is_estimated;
}
