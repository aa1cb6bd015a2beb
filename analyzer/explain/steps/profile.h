/* What a device's launches have lately brought with them, in each phase: work, and the idle time
 * between. It stands for the time between windows, apart from pauses, which are seen there too. */
#pragma once

#include "explain/steps/accounts.h"

/* How far a job has got is told by its hooked launches, or failing those by all its work. */
enum unit { UNIT_HOOKED, UNIT_WORK, UNIT_COUNT };

struct rough_amount {
    double ns;
    double count;
    double bytes;
};

struct phase_pace {
    double busy_ns;
    double idle_ns;
    double units[UNIT_COUNT];
};

struct profile {
    VEC(struct rough_amount) amounts; /* by account */
    VEC(struct rough_amount) owed;    /* likewise: the fractions not yet booked */
    struct phase_pace paces[LOOP_PHASES];
    double backlog_ns; /* work that did not fit in the time scaled so far */

    /* Of the traced time since `learnt_at`. */
    int64_t learnt_at;
    totals earlier;
    totals paused;
    double units[LOOP_PHASES][UNIT_COUNT];
};

static inline double pace_time(const struct phase_pace *pace) {
    return pace->busy_ns + pace->idle_ns;
}

/* Whether an account's time in a pause is booked from the host's own events between windows. */
bool profile_leaves_out_in_pause(const struct account *account);

/* Takes in what the totals have gained. */
void profile_learn(struct profile *profile, const struct accounts *accounts, const totals *now,
                   int64_t time, bool has_whole_steps);

/* Passes over that instead. */
void profile_skip(struct profile *profile, const totals *now, int64_t time);

void profile_forget(struct profile *profile);

/* Whether enough of a phase has been traced to stand for the rest. */
bool profile_knows(const struct profile *profile, uint8_t phase);

/* Books exactly `ns` of a known phase, in which its traced work was done `times` over. */
void profile_book(struct profile *profile, struct accounts *accounts, uint8_t phase, double times,
                  int64_t ns, totals *sum);

void profile_free(struct profile *profile);
