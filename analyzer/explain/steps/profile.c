#include "explain/steps/profile.h"

/* A shorter time just adds to what is known. */
#define TELLING_TIME (100 * MILLISECOND)
#define KNOWN_TIME_MIN MILLISECOND
/* The most that the past may weigh against a telling time. */
#define PAST_WEIGHT_MAX 4
/* At a pace that differs by this factor, the job has changed, and the past no longer counts. */
#define CHANGED_PACE 1.6
/* From this much idle time on, the host sets the pace, and so a slower pace is more idle time. */
#define HOST_BOUND_SHARE 0.2

static bool goes_with_idle_time(const struct account *account) {
    return account->role == ROLE_IDLE || account->role == ROLE_SAMPLE ||
           account->role == ROLE_UPSTREAM;
}

/* A copy from pinned memory goes on after the pause. */
bool profile_leaves_out_in_pause(const struct account *account) {
    return (goes_with_idle_time(account) || account->role == ROLE_OWN) &&
           (account->activity != ACTIVITY_COPY_IN_FLIGHT || (account->flags & ACCOUNT_PAGEABLE));
}

/* Passes are counted as they come, and lost records say nothing of the job. */
static bool is_scaled(const struct account *account) {
    return account->role < ROLE_PASSES && account->activity != ACTIVITY_HOLE &&
           account->phase != PHASE_CHECKPOINT;
}

static double weight_of_past(const struct phase_pace *past, const struct phase_pace *latest) {
    if (pace_time(latest) < TELLING_TIME || !latest->units[UNIT_WORK] || !past->units[UNIT_WORK])
        return 1;
    double change = pace_time(latest) / latest->units[UNIT_WORK] * past->units[UNIT_WORK] /
                    MAX(pace_time(past), 1);
    bool is_long = pace_time(latest) >= 2 * TELLING_TIME;
    return is_long && (change > CHANGED_PACE || change < 1 / CHANGED_PACE)
               ? 0
               : MIN(PAST_WEIGHT_MAX * pace_time(latest) / MAX(pace_time(past), 1), 1);
}

void profile_learn(struct profile *profile, const struct accounts *accounts, const totals *now,
                   int64_t time, bool has_whole_steps) {
    AUTO_FREE totals gained = {0};
    totals_add(&profile->earlier, &profile->paused);
    totals_between(&gained, &profile->earlier, now);
    totals_take_out_own(&gained, accounts);
    struct phase_pace latest[LOOP_PHASES] = {0};
    for (size_t id = 0; id < gained.count; id++) {
        const struct account *account = &accounts->list.items[id];
        if (!is_scaled(account))
            gained.items[id] = (struct amount){0};
        latest[account->phase].busy_ns +=
            account->role == ROLE_BUSY ? (double)gained.items[id].ns : 0;
        latest[account->phase].idle_ns +=
            account->role == ROLE_IDLE ? (double)gained.items[id].ns : 0;
    }
    double weights[LOOP_PHASES];
    for (size_t phase = 0; phase < LOOP_PHASES; phase++) {
        struct phase_pace *pace = &profile->paces[phase];
        memcpy(latest[phase].units, profile->units[phase], sizeof pace->units);
        double weight = weights[phase] = has_whole_steps ? weight_of_past(pace, &latest[phase]) : 1;
        pace->busy_ns = pace->busy_ns * weight + latest[phase].busy_ns;
        pace->idle_ns = pace->idle_ns * weight + latest[phase].idle_ns;
        for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
            pace->units[unit] = pace->units[unit] * weight + latest[phase].units[unit];
    }
    VEC_EXTEND(&profile->amounts, gained.count);
    for (size_t id = 0; id < gained.count; id++) {
        struct rough_amount *amount = &profile->amounts.items[id];
        double weight = weights[accounts->list.items[id].phase];
        *amount = (struct rough_amount){amount->ns * weight + (double)gained.items[id].ns,
                                        amount->count * weight + (double)gained.items[id].count,
                                        amount->bytes * weight + (double)gained.items[id].bytes};
    }
    profile_skip(profile, now, time);
}

void profile_skip(struct profile *profile, const totals *now, int64_t time) {
    totals_copy(&profile->earlier, now);
    profile->paused.count = 0;
    profile->learnt_at = time;
    memset(profile->units, 0, sizeof profile->units);
}

void profile_forget(struct profile *profile) {
    profile->amounts.count = 0;
    memset(profile->paces, 0, sizeof profile->paces);
}

bool profile_knows(const struct profile *profile, uint8_t phase) {
    return phase < LOOP_PHASES && pace_time(&profile->paces[phase]) >= KNOWN_TIME_MIN &&
           profile->paces[phase].busy_ns > 0;
}

static double take_whole(double *owed, double more) {
    *owed = MIN(MAX(*owed + more, 0), (double)END_OF_TIME);
    double whole = (double)(int64_t)*owed;
    *owed -= whole;
    return whole;
}

static double busy_time(struct profile *profile, const struct phase_pace *pace, double times,
                        double ns) {
    double host_bound = MIN(pace->idle_ns / pace_time(pace) / HOST_BOUND_SHARE, 1);
    double work = pace->busy_ns * times + profile->backlog_ns;
    double busy = host_bound * work + (1 - host_bound) * ns * pace->busy_ns / pace_time(pace);
    profile->backlog_ns = MAX(work - ns, 0);
    return MIN(busy, ns);
}

void profile_book(struct profile *profile, struct accounts *accounts, uint8_t phase, double times,
                  int64_t ns, totals *sum) {
    const struct phase_pace *pace = &profile->paces[phase];
    double busy = busy_time(profile, pace, times, (double)ns);
    double idle_times = ((double)ns - busy) / MAX(pace->idle_ns, 1);
    uint32_t scaled = accounts_find(accounts, &(struct account){.role = ROLE_SCALED});
    uint32_t rest = accounts_find(accounts, &(struct account){.role = ROLE_BUSY, .phase = phase});
    VEC_EXTEND(sum, accounts->list.count);
    VEC_EXTEND(&profile->owed, profile->amounts.count);
    sum->items[scaled].ns += ns;
    for (size_t id = 0; id < profile->amounts.count; id++) {
        const struct account *account = &accounts->list.items[id];
        if (account->phase != phase)
            continue;
        double factor = goes_with_idle_time(account) ? idle_times
                        : account->role == ROLE_BUSY ? busy / pace->busy_ns
                                                     : times;
        const struct rough_amount *known = &profile->amounts.items[id];
        struct rough_amount *owed = &profile->owed.items[id];
        struct amount amount = {(int64_t)take_whole(&owed->ns, known->ns * factor),
                                (uint64_t)take_whole(&owed->count, known->count * factor),
                                (uint64_t)take_whole(&owed->bytes, known->bytes * factor)};
        if (account->role == ROLE_BUSY || account->role == ROLE_IDLE)
            ns -= amount.ns = MIN(amount.ns, ns);
        amount_add(&sum->items[id], amount);
    }
    sum->items[rest].ns += ns;
}

void profile_free(struct profile *profile) {
    VEC_FREE(&profile->amounts);
    VEC_FREE(&profile->owed);
    VEC_FREE(&profile->earlier);
    VEC_FREE(&profile->paused);
}
