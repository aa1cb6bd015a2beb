#include "explain/ranks/clock_alignment.h"

#include "util/time.h"

#include <math.h>

#define END_SPREAD (100 * MICROSECOND)
/* Clocks are taken to differ in rate by less than one part in this many. */
#define DRIFT_PARTS 2000
#define PROBES 24U
#define HITS_MIN 3U
#define ANCHORS 4U
#define NEIGHBOURS 2U
/* Errors count by their logarithms, so that a few exact fits outweigh many rough ones. */
#define ERROR_UNIT (10.0 * MICROSECOND)
#define MISS_ERROR 5.0

/* A guess that collective `anchor` of ours ends `offset` later on the other clock. */
struct trial {
    size_t anchor;
    int64_t offset;
    size_t hits;
    double error;
};

int64_t clock_shifted(struct clock_shift shift, int64_t time) {
    return time + shift.offset + (int64_t)(shift.drift * (double)(time - shift.at));
}

int64_t collective_tolerance(const struct collective *a, const struct collective *b) {
    return END_SPREAD + MIN(a->end - a->start, b->end - b->start) / 8;
}

/* The nearest end of the same operation, if it is near enough. */
static const struct collective *find_partner(const collective_list *reference,
                                             const struct collective *own, int64_t offset,
                                             int64_t slack) {
    int64_t end = own->end + offset;
    size_t after = VEC_SEARCH(other, reference, other->end >= end);
    const struct collective *best = NULL;
    for (size_t i = after - MIN(after, NEIGHBOURS); i < MIN(after + NEIGHBOURS, reference->count);
         i++) {
        const struct collective *other = &reference->items[i];
        int64_t distance = llabs(other->end - end);
        if (other->operation == own->operation &&
            distance <= collective_tolerance(own, other) + slack &&
            (!best || distance < llabs(best->end - end)))
            best = other;
    }
    return best;
}

/* Follows the collectives on from the anchor, and gives up once the error reaches `limit`. */
static struct trial try_offset(const collective_list *reference, const collective_list *own,
                               size_t anchor, int64_t offset, double limit) {
    struct trial trial = {anchor, offset, 0, 0};
    size_t count = MIN(PROBES, own->count - anchor);
    int64_t last_hit = own->items[anchor].end;
    size_t misses = 0;
    /* Most may be within a group that the other rank is not in. */
    size_t misses_max = count * 3 / 4;
    for (size_t i = anchor; i < anchor + count && trial.error < limit && misses <= misses_max;
         i++) {
        const struct collective *probe = &own->items[i];
        int64_t slack = (probe->end - last_hit) / DRIFT_PARTS;
        const struct collective *partner = find_partner(reference, probe, offset, slack);
        if (!partner) {
            misses++;
            trial.error += MISS_ERROR;
            continue;
        }
        trial.hits++;
        trial.error += MIN(log1p((double)llabs(partner->end - probe->end - offset) /
                                 (ERROR_UNIT + (double)slack / 4)),
                           MISS_ERROR);
        offset = partner->end - probe->end;
        last_hit = probe->end;
    }
    bool is_enough =
        trial.hits >= HITS_MIN || (trial.hits == own->count && own->count == reference->count);
    if (trial.error >= limit || misses > misses_max || !is_enough)
        trial.hits = 0;
    return trial;
}

/* In a very regular job a wrong step fits nearly as well, so the same place counting from the end
 * is preferred. */
static struct trial search(const collective_list *reference, const collective_list *own,
                           size_t anchor) {
    const struct collective *ours = &own->items[anchor];
    struct trial best = {0};
    double limit = PROBES * MISS_ERROR;
    size_t from_end = own->count - anchor;
    size_t likely = reference->count - MIN(from_end, reference->count);
    for (size_t turn = 0; turn < reference->count && limit > 0; turn++) {
        const struct collective *theirs = &reference->items[(likely + turn) % reference->count];
        if (theirs->operation != ours->operation)
            continue;
        struct trial trial = try_offset(reference, own, anchor, theirs->end - ours->end, limit);
        if (trial.hits) {
            best = trial;
            limit = trial.error - (turn ? 0 : MISS_ERROR);
        }
    }
    return best;
}

/* The sums for a straight line through offsets over time, both counted from the anchor's. */
struct line_fit {
    double count;
    double times;
    double offsets;
    double squares;
    double products;
};

static void follow(const collective_list *reference, const collective_list *own, struct trial trial,
                   ptrdiff_t direction, struct line_fit *fit) {
    int64_t origin = own->items[trial.anchor].end;
    int64_t last_hit = origin;
    int64_t offset = trial.offset;
    for (size_t i = trial.anchor; i < own->count; i += (size_t)direction) {
        const struct collective *ours = &own->items[i];
        const struct collective *partner =
            find_partner(reference, ours, offset, llabs(ours->end - last_hit) / DRIFT_PARTS);
        if (!partner)
            continue;
        offset += (partner->end - ours->end - offset) / 2;
        last_hit = ours->end;
        double time = (double)(ours->end - origin);
        double found = (double)(partner->end - ours->end - trial.offset);
        *fit = (struct line_fit){fit->count + 1, fit->times + time, fit->offsets + found,
                                 fit->squares + time * time, fit->products + time * found};
    }
}

static struct clock_shift fit_shift(const collective_list *reference, const collective_list *own,
                                    struct trial trial) {
    struct line_fit fit = {0};
    follow(reference, own, trial, 1, &fit);
    follow(reference, own, trial, -1, &fit);
    double time = fit.times / fit.count;
    double offset = fit.offsets / fit.count;
    double variance = fit.squares / fit.count - time * time;
    /* Over less than a few seconds, the scatter of the ends is larger than any drift. */
    double drift = variance > (double)SECOND * SECOND
                       ? (fit.products / fit.count - time * offset) / variance
                       : 0;
    return (struct clock_shift){own->items[trial.anchor].end + (int64_t)time,
                                trial.offset + (int64_t)offset,
                                MAX(MIN(drift, 1.0 / DRIFT_PARTS), -1.0 / DRIFT_PARTS)};
}

bool clocks_align(const collective_list *reference, const collective_list *own,
                  struct clock_shift *shift) {
    static const size_t EIGHTHS[] = {4, 7, 1};
    size_t room = own->count - MIN(own->count, PROBES);
    struct trial best = {0};
    /* An anchor may be one that the other rank has no part in, so its neighbours are tried too. */
    for (size_t i = 0; i < COUNT_OF(EIGHTHS) * ANCHORS && (!best.hits || i % ANCHORS); i++) {
        size_t anchor = room * EIGHTHS[i / ANCHORS] / 8 + i % ANCHORS;
        struct trial trial =
            anchor < own->count ? search(reference, own, anchor) : (struct trial){0};
        best = trial.hits && (!best.hits || trial.error < best.error - MISS_ERROR) ? trial : best;
        if (best.hits == MIN(PROBES, own->count))
            break;
    }
    if (best.hits)
        *shift = fit_shift(reference, own, best);
    return best.hits > 0;
}
