#include "explain/ranks/late_ranks.h"

#include "explain/ranks/clock_alignment.h"

#include <math.h>

/* A difference from the other ranks is the reason if it covers this much of the lateness. */
#define REASON_SHARE (1.0 / 3)
/* Another rank shares the reason if it has this much of that difference. */
#define ALIKE_SHARE 0.75
/* A rank that itself waits for this much of what it costs the others is not always the last. */
#define TURNS_SHARE 0.2
/* Chance seldom puts one rank ahead by so many standard deviations. */
#define CHANCE_DEVIATIONS 3

/* The ways in which a rank spends its own time: the causes, and then these. */
enum { USE_KERNELS = CAUSE_COUNT, USE_EVALUATING, USE_STARTING, USE_ALL_IDLE, USE_COUNT };

/* What the ranks that are not late spend, for each step or else for each nanosecond. */
struct norm {
    const struct ranks *ranks;
    const rank_devices *members;
    bool is_by_step;
    double usual[USE_COUNT];
    double earliest[USE_COUNT];
    double most_exchanging; /* the share of the earliest rank's time, which is the largest */
};

static double units_of(const struct norm *norm, const struct device_report *device) {
    return norm->is_by_step ? report_steps(device) : report_window_ns(device);
}

/* A lone step can be late from its start, for reasons that came before it. */
static double start_of(const struct norm *norm, const struct device_report *device) {
    const struct ranks *ranks = norm->ranks;
    if (!norm->is_by_step || device->steps != 1 || !device->exchange.matched)
        return 0;
    return (double)clock_shifted(ranks->clocks.items[device->input].shift, device->exchange.from);
}

static double time_in(const struct norm *norm, const struct device_report *device, unsigned use) {
    const struct period_summary *period = report_period(device);
    switch (use) {
    case USE_KERNELS:
        return (double)(period->busy_ns - period->exchange_ns);
    case USE_EVALUATING:
        return (double)period->phases[PHASE_EVALUATION].ns;
    case USE_STARTING:
        return start_of(norm, device);
    case USE_ALL_IDLE:
        return (double)(period->idle_ns - period->causes[CAUSE_PEER_WAIT]);
    default:
        return (double)period->causes[use];
    }
}

static bool comes_late(const struct device_report *device) {
    return device->exchange.late_ns >= FINDING_SHARE * report_window_ns(device);
}

static double exchanging_share(const struct device_report *device) {
    return ((double)report_period(device)->exchange_ns + device->exchange.host_waiting_ns) /
           report_window_ns(device);
}

DEFINE_ORDER(compare_reals, double, COMPARE(*a, *b))

/* Steps that were only inferred may be counted differently on each rank. */
static struct norm find_norm(const struct ranks *ranks, const rank_devices *members) {
    struct norm norm = {.ranks = ranks, .members = members, .is_by_step = true};
    bool all_late = true;
    const struct device_report *earliest = NULL;
    VEC_EACH (member, members) {
        norm.is_by_step &= (*member)->has_steps && (*member)->basis > BASIS_LOOP;
        all_late &= comes_late(*member);
        if (!earliest || exchanging_share(*member) > norm.most_exchanging) {
            earliest = *member;
            norm.most_exchanging = exchanging_share(earliest);
        }
    }
    for (unsigned use = 0; use < USE_COUNT && earliest; use++) {
        norm.earliest[use] = time_in(&norm, earliest, use) / units_of(&norm, earliest);
        AUTO_FREE VEC(double) values = {0};
        VEC_EACH (member, members)
            if (all_late || !comes_late(*member))
                VEC_PUSH(&values, time_in(&norm, *member, use) / units_of(&norm, *member));
        VEC_SORT(&values, compare_reals);
        norm.usual[use] = values.count ? values.items[(values.count - 1) / 2] : 0;
    }
    return norm;
}

static void find_alike(struct device_report *device, const struct norm *norm, unsigned use) {
    struct exchange *exchange = &device->exchange;
    double least = (exchange->usual_ns + ALIKE_SHARE * (exchange->own_ns - exchange->usual_ns)) /
                   units_of(norm, device);
    VEC_EACH (member, norm->members) {
        if (*member == device || time_in(norm, *member, use) / units_of(norm, *member) < least)
            continue;
        if (exchange->alike_count < LISTED_RANKS_MAX)
            exchange->alike[exchange->alike_count] = (*member)->rank;
        exchange->alike_count++;
    }
}

/* Takes the use in which the device most exceeds `others`, if it does so by `least`. */
static bool find_excess(struct device_report *device, const struct norm *norm, const double *others,
                        double least) {
    struct exchange *exchange = &device->exchange;
    unsigned found = CAUSE_UNKNOWN;
    for (unsigned use = CAUSE_UNKNOWN + 1; use <= USE_STARTING; use++) {
        double own = time_in(norm, device, use);
        double usual = others[use] * units_of(norm, device);
        if (use == CAUSE_PEER_WAIT || own - usual < least || (use == USE_STARTING && usual == 0) ||
            (use == USE_EVALUATING && usual > REASON_SHARE * own))
            continue;
        least = own - usual;
        found = use;
        exchange->own_ns = own;
        exchange->usual_ns = usual;
    }
    if (found == CAUSE_UNKNOWN)
        return false;
    exchange->lateness = found == USE_KERNELS      ? LATE_BY_KERNELS
                         : found == USE_EVALUATING ? LATE_BY_EVALUATING
                         : found == USE_STARTING   ? LATE_FROM_START
                                                   : LATE_BY_IDLING;
    exchange->cause = found < CAUSE_COUNT ? (enum cause)found : CAUSE_PEER_WAIT;
    if (found != USE_STARTING)
        find_alike(device, norm, found);
    return true;
}

static void find_reason(struct device_report *device, const struct norm *norm) {
    struct exchange *exchange = &device->exchange;
    if (find_excess(device, norm, norm->usual, REASON_SHARE * exchange->late_ns))
        return;
    /* One that waits as much itself only passes a delay on, or takes turns with the others. The
     * totals must agree, since a pipeline's sends can be mismatched, which hides its waiting. */
    double spared = (norm->most_exchanging - exchanging_share(device)) * report_window_ns(device);
    if (exchange_waiting_ns(exchange) >= exchange->late_ns / 2 || spared < exchange->late_ns / 2)
        return;
    /* Where most ranks share the reason, their median has it too. */
    if (find_excess(device, norm, norm->earliest, ALIKE_SHARE * MAX(spared, exchange->late_ns)) &&
        exchange->alike_count)
        return;
    exchange->lateness = LATE_UNEXPLAINED;
    exchange->cause = CAUSE_PEER_WAIT;
}

static void limit_speedup(double *speedup, double gain_share) {
    *speedup = gain_share < 1 ? MIN(*speedup, 1 / (1 - gain_share)) : *speedup;
}

/* The share of the time that a fix gains: until the next rank is the last, and then what the same
 * fix would gain there. The median stands for that rank, unless some are like the late one. */
static double most_gained(const struct device_report *device, const struct norm *norm,
                          unsigned use) {
    if (!device->exchange.alike_count)
        return (device->exchange.margin_ns + norm->usual[use] * units_of(norm, device)) /
               report_window_ns(device);
    double least = 1;
    VEC_EACH (member, norm->members) {
        double slack = exchange_waiting_ns(&(*member)->exchange) + time_in(norm, *member, use);
        least = *member == device ? least : MIN(least, slack / report_window_ns(*member));
    }
    return least;
}

/* The replay knows one rank. `predicted` is the device's report, or that on its kept events. */
static void limit_predictions(const struct device_report *device, const struct norm *norm,
                              struct device_report *predicted) {
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double gain = most_gained(device, norm, cause);
        limit_speedup(&predicted->evidence[cause].predicted_speedup, gain);
        limit_speedup(&predicted->evidence[cause].speedup_without_sync, gain);
    }
    limit_speedup(&predicted->all_fixes_speedup, most_gained(device, norm, USE_ALL_IDLE));
}

/* In groups and pipelines a delay is waited out several times, by different ranks. None of them
 * loses more than all its waiting. */
static void count_delays_once(const rank_devices *members) {
    double longest = 0;
    double largest_share = 0;
    VEC_EACH (member, members) {
        double waiting = exchange_waiting_ns(&(*member)->exchange);
        longest = MAX(longest, waiting);
        largest_share = MAX(largest_share, waiting / report_window_ns(*member));
    }
    VEC_EACH (member, members) {
        struct exchange *exchange = &(*member)->exchange;
        double limit = (*member)->steps > 1 ? largest_share * report_window_ns(*member) : longest;
        if (exchange->late_ns <= limit)
            continue;
        exchange->margin_ns *= limit / exchange->late_ns;
        exchange->late_ns = limit;
    }
}

/* What looks like communication may be a longer wait for a rank that is not on record. */
static bool may_be_outweighed(const struct ranks *ranks, const struct device_report *device,
                              double delay) {
    return ranks->missing.count && device->exchange.communicating_ns > delay;
}

/* Where batches differ in cost, some rank draws the most work over any run. It is not at fault if
 * it waits almost as long itself, or if its lead is within chance. A pipeline's slow stage waits
 * too. */
static bool is_late_by_chance(const struct exchange *exchange) {
    double waiting = exchange_waiting_ns(exchange);
    bool is_by_work = exchange->lateness == LATE_BY_KERNELS || exchange->cause == CAUSE_LAUNCH;
    bool is_within_chance = exchange->lead_ns < CHANCE_DEVIATIONS * sqrt(exchange->lead_squares);
    return is_by_work && exchange->matched && !exchange->is_in_pipeline &&
           waiting >= (is_within_chance ? TURNS_SHARE : 0.5) * exchange->late_ns;
}

/* Beside a rank with a fault of its own, the others' waiting says nothing of chance. A lone step
 * has no turns. */
static void clear_chance(const rank_devices *members) {
    VEC_EACH (member, members)
        if ((*member)->exchange.lateness &&
            ((*member)->steps < 2 || !is_late_by_chance(&(*member)->exchange)))
            return;
    VEC_EACH (member, members)
        (*member)->exchange.lateness = NOT_LATE;
}

/* While some ranks wait, the last one either works or pauses. If pauses are too short to account
 * for the waiting, the work does. */
static void find_uneven_work(const rank_devices *members) {
    double waiting = 0;
    double pauses = 0;
    VEC_EACH (member, members) {
        const struct period_summary *period = report_period(*member);
        double window = report_window_ns(*member);
        if ((*member)->exchange.is_in_pipeline || !(*member)->exchange.matched)
            return;
        waiting += (*member)->exchange.waiting_ns / window / (double)members->count;
        pauses += (double)(period->idle_ns - period->causes[CAUSE_LAUNCH]) / window;
    }
    VEC_EACH (member, members)
        (*member)->exchange.uneven_share = pauses < waiting / 2 && waiting < 1 ? waiting : 0;
}

void lateness_judge(struct ranks *ranks, const rank_devices *members) {
    count_delays_once(members);
    struct norm norm = find_norm(ranks, members);
    double waiting = 0;
    VEC_EACH (member, members) {
        struct device_report *device = *member;
        double own_waiting = exchange_waiting_ns(&device->exchange);
        if (!may_be_outweighed(ranks, device, own_waiting))
            waiting += own_waiting / report_window_ns(device);
        if (comes_late(device) && !may_be_outweighed(ranks, device, device->exchange.late_ns))
            find_reason(device, &norm);
    }
    clear_chance(members);
    VEC_EACH (member, members) {
        struct device_report *device = *member;
        if (!device->exchange.lateness)
            continue;
        ranks->has_late_rank = true;
        limit_predictions(device, &norm, device);
        if (device->recent)
            limit_predictions(device, &norm, device->recent);
    }
    ranks->take_turns = !ranks->has_late_rank && waiting >= FINDING_SHARE * (double)members->count;
    if (ranks->take_turns)
        find_uneven_work(members);
}
