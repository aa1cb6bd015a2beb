#include "collect/budget/schedule.h"

#include "util/memory.h"
#include "util/time.h"

/* The first window may cost the budget of a run this long. */
#define CREDIT_TIME (125 * SECOND)
/* A job that is over the budget for less than this is traced whole. */
#define SHORT_JOB (7 * SECOND)
/* Each host's period is this, doubled some times, so their windows coincide. */
#define PERIOD_MIN (16 * SECOND)
#define PERIOD_MAX (4096 * SECOND)
/* Shares of the budget. The rest is for the first window, and the hooks. */
#define REGULAR_SHARE 0.2
#define EARLY_SHARE 0.05
/* These are in credits. */
#define RESERVE 0.25
#define SWITCH_COST 0.02
#define COST_OF_STEPS_MAX 20
/* With the warm-up. */
#define STEPS_MIN 6U
#define STEPS_WANTED 100U
/* A step with more micro-batches than this has an optimizer that is not known as one. */
#define BACKWARD_PASSES_MAX 128U

static double credit_of(const struct schedule *schedule) {
    return schedule->limit.budget * CREDIT_TIME;
}

struct schedule schedule_begin(struct tracing_limit limit, int64_t now) {
    return (struct schedule){.limit = limit, .began = now};
}

static void open_window(struct schedule *schedule, bool is_early) {
    schedule->window++;
    schedule->is_shut = false;
    schedule->is_early = is_early;
}

void schedule_follow_clock(struct schedule *schedule, int64_t now) {
    const struct tracing_limit *limit = &schedule->limit;
    if (limit->period)
        schedule->is_shut =
            now - schedule->began >= limit->length && now % limit->period >= limit->length;
    else if (schedule->is_last)
        schedule->is_shut |= schedule->window > 0;
    else if (schedule->is_shut &&
             (now >= schedule->opens_at || now < schedule->opens_at - PERIOD_MAX))
        open_window(schedule, false);
}

static bool lacks_steps(const struct window_cost *cost, double credit) {
    if (!cost->trains || cost->ns > COST_OF_STEPS_MAX * credit)
        return false;
    if (!cost->optimizer_steps)
        return cost->backward_passes < BACKWARD_PASSES_MAX;
    return cost->optimizer_steps < (cost->ns < RESERVE * credit ? STEPS_WANTED : STEPS_MIN);
}

static double reserve_used(const struct schedule *schedule, int64_t now) {
    double earned = EARLY_SHARE * schedule->limit.budget * (double)(now - schedule->reserve_at);
    return MAX(schedule->reserve_used - MAX(earned, 0), 0);
}

void schedule_weigh(struct schedule *schedule, const struct window_cost *cost, int64_t now) {
    double budget = schedule->limit.budget;
    double credit = credit_of(schedule);
    double allowed = schedule->window ? REGULAR_SHARE * budget * PERIOD_MIN / 2 : credit;
    if (!budget || schedule->is_shut || cost->ns <= MAX(allowed, budget * (double)cost->length) ||
        (!schedule->window && cost->costly_ns < SHORT_JOB) || lacks_steps(cost, credit))
        return;
    schedule->is_shut = true;
    if (schedule->is_early) {
        schedule->reserve_used = reserve_used(schedule, now) + cost->ns + SWITCH_COST * credit;
        schedule->reserve_at = now;
        return;
    }
    /* A window that stayed open while it was cheap has paid for itself. */
    bool is_paid = !schedule->window || cost->ns < 2 * budget * (double)cost->length;
    int64_t period = PERIOD_MIN;
    while (!is_paid && period < PERIOD_MAX && REGULAR_SHARE * budget * (double)period < cost->ns)
        period *= 2;
    schedule->opens_at = (now / period + 1) * period;
}

void schedule_open_early(struct schedule *schedule, enum change change, int64_t now) {
    double reserve = RESERVE * credit_of(schedule) / (change == CHANGE_OF_CODE ? 1 : 3);
    if (change && schedule->is_shut && !schedule->is_last && reserve_used(schedule, now) < reserve)
        open_window(schedule, true);
}
