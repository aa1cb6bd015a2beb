#include "store/history_entry.h"

/* Two years. All of a digest's times can be summed without overflow. */
#define LENGTH_LIMIT (1ULL << 56)
#define BASIS_LIMIT 4U

enum { IS_CUT = 1, HAS_PHASES = 2, HAS_OWN_TIME = 4, KNOWS_OWN_COST = 8, FLAGS_LIMIT = 16 };

#define CODE_LENGTH(field) CODE(field, LENGTH_LIMIT)

/* With their count, so that a later version may add causes. */
static size_t code_cause_count(struct coder *coder) {
    return code_number(coder, CAUSE_COUNT, CAUSE_COUNT + 1);
}

static void code_amount(struct coder *coder, struct amount *amount) {
    amount->ns = MIN(MAX(amount->ns, 0), TIME_LIMIT - 1);
    CODE(amount->ns, TIME_LIMIT);
    CODE(amount->count, LENGTH_LIMIT);
    CODE(amount->bytes, UINT64_MAX);
}

static void code_traffic(struct coder *coder, struct traffic *traffic) {
    code_amount(coder, &traffic->all);
    CODE_LENGTH(traffic->alone_ns);
    CODE(traffic->pageable_bytes, UINT64_MAX);
    CODE(traffic->small_copies, LENGTH_LIMIT);
}

static void code_phases(struct coder *coder, struct period_summary *figures) {
    int64_t busy = figures->busy_ns;
    int64_t idle = figures->idle_ns;
    for (struct phase_figures *phase = figures->phases; phase < figures->phases + LOOP_PHASES;
         phase++) {
        int64_t own_idle = phase->ns - phase->busy_ns;
        busy -= CODE(phase->busy_ns, (uint64_t)busy + 1);
        idle -= CODE(own_idle, (uint64_t)idle + 1);
        phase->ns = phase->busy_ns + own_idle;
        CODE(phase->steps, LENGTH_LIMIT);
        CODE(phase->passes, LENGTH_LIMIT);
    }
}

static void code_own_time(struct coder *coder, struct period_summary *figures) {
    CODE(figures->scaled_ns, (uint64_t)figures->window_ns + 1);
    figures->own_ns = 0;
    for (size_t phase = 0; phase < LOOP_PHASES; phase++)
        figures->own_ns += CODE(figures->phases[phase].own_ns, LENGTH_LIMIT / LOOP_PHASES);
}

static void code_stretch(struct coder *coder, struct stretch *stretch) {
    struct period_summary *figures = &stretch->figures;
    CODE_LENGTH(figures->busy_ns);
    CODE_LENGTH(figures->hole_ns);
    CODE_LENGTH(figures->queued_ns);
    CODE_LENGTH(figures->collective_ns);
    CODE(figures->exchange_ns, (uint64_t)figures->busy_ns + 1);
    CODE(figures->collectives, LENGTH_LIMIT);
    code_amount(coder, &figures->kernels);
    code_traffic(coder, &figures->uploads);
    code_traffic(coder, &figures->downloads);
    figures->idle_ns = 0;
    for (size_t cause = 0, count = code_cause_count(coder); cause < count; cause++) {
        figures->idle_ns += CODE_LENGTH(figures->causes[cause]);
        CODE(stretch->avoidable_ns[cause], (uint64_t)figures->causes[cause] + 1);
        for (size_t i = 0; figures->causes[cause] && i < TOP_SITES; i++) {
            CODE_ID(stretch->sites[cause][i].frame, frames);
            CODE_LENGTH(stretch->sites[cause][i].ns);
        }
    }
    figures->window_ns = figures->busy_ns + figures->idle_ns;
}

/* Not as differences, since a definition may come between events. */
static void code_times(struct coder *coder, int64_t *start, int64_t *end) {
    int64_t length = *end - *start;
    CODE(*start, TIME_LIMIT);
    *end = *start + CODE(length, MIN(LENGTH_LIMIT, (uint64_t)(TIME_LIMIT - *start)));
}

static void code_trend_point(struct coder *coder, struct trend_point *point) {
    code_times(coder, &point->start, &point->end);
    CODE(point->steps, LENGTH_LIMIT);
    CODE(point->busy_ns, LENGTH_LIMIT / TREND_POINTS_MAX);
    for (size_t cause = 0, count = code_cause_count(coder); cause < count; cause++)
        CODE(point->causes[cause], LENGTH_LIMIT / TREND_POINTS_MAX);
    coder->malformed |= !point->steps;
}

static void code_gap(struct coder *coder, struct long_gap *gap) {
    code_times(coder, &gap->start, &gap->end);
    CODE(gap->cause, CAUSE_COUNT);
    CODE_ID(gap->frame, frames);
}

static void code_digest(struct coder *coder, struct digest *digest) {
    CODE_ID(digest->device, devices);
    CODE_ID(digest->process, processes);
    CODE_ID(digest->thread, threads);
    code_times(coder, &digest->start, &digest->end);
    CODE_LENGTH(digest->unseen_ns);
    CODE_LENGTH(digest->edge_ns);
    CODE(digest->is_estimated, 2);
    uint64_t flags = code_number(coder,
                                 HAS_PHASES | HAS_OWN_TIME | (digest->is_cut ? IS_CUT : 0) |
                                     (digest->knows_own_cost ? KNOWS_OWN_COST : 0),
                                 FLAGS_LIMIT);
    digest->knows_own_cost = flags & KNOWS_OWN_COST;
    digest->is_cut = flags & IS_CUT;
    CODE(digest->has_boundary, 2);
    CODE(digest->basis, BASIS_LIMIT);
    CODE(digest->anchor, UINT64_MAX);
    CODE(digest->steps, LENGTH_LIMIT);
    code_times(coder, &digest->first_boundary, &digest->last_boundary);
    struct stretch *stretches[] = {&digest->lead, &digest->steady, &digest->tail, &digest->open};
    for (size_t i = 0; i < COUNT_OF(stretches); i++) {
        code_stretch(coder, stretches[i]);
        if (flags & HAS_PHASES)
            code_phases(coder, &stretches[i]->figures);
        if (flags & HAS_OWN_TIME)
            code_own_time(coder, &stretches[i]->figures);
    }
    code_gap(coder, &digest->open_gap);
    CODE(digest->trend_count, TREND_POINTS_MAX + 1);
    for (size_t i = 0; i < digest->trend_count; i++) {
        code_trend_point(coder, &digest->trend[i]);
        if (flags & HAS_OWN_TIME)
            CODE(digest->trend[i].own_ns, LENGTH_LIMIT / TREND_POINTS_MAX);
    }
    for (size_t i = 0; i < WORST_STALLS_MAX; i++)
        code_gap(coder, &digest->stalls[i]);
}

static void code_collectives(struct coder *coder, struct history *history) {
    size_t count = code_number(coder, history->collectives.count,
                               history->digests.count * COLLECTIVES_KEPT + 1);
    int64_t time = 0;
    for (size_t i = 0; i < count && !coder->malformed; i++) {
        VEC_EXTEND(&history->collectives, i + 1);
        struct collective *collective = &history->collectives.items[i].collective;
        int64_t length = collective->end - collective->start;
        CODE_ID(history->collectives.items[i].device, devices);
        CODE(collective->operation, OPERATION_COUNT);
        collective->end = code_difference(coder, collective->end, &time, TIME_LIMIT);
        collective->start = collective->end - CODE(length, (uint64_t)collective->end + 1);
        CODE(collective->alone_ns, (uint64_t)length + 1);
    }
}

void history_entry_code(struct coder *coder, struct history *history) {
    CODE(history->detail_start, TIME_LIMIT);
    CODE(history->events, SIZE_LIMIT / 2);
    CODE(history->lost_events, SIZE_LIMIT / 2);
    CODE(history->orphans, SIZE_LIMIT / 2);
    size_t count = code_number(coder, history->digests.count, coder->catalog->devices.count + 1);
    for (size_t i = 0; i < count && !coder->malformed; i++) {
        VEC_EXTEND(&history->digests, i + 1);
        struct digest *digest = &history->digests.items[i];
        code_digest(coder, digest);
        coder->malformed |= i && digest->device <= digest[-1].device;
    }
    code_collectives(coder, history);
    coder->malformed |= !history->detail_start;
    if (coder->malformed && !coder->output) {
        VEC_FREE(&history->digests);
        VEC_FREE(&history->collectives);
        *history = (struct history){0};
    }
}
