/* Which rank keeps the others waiting, and why. */
#pragma once

#include "model/cause.h"
#include "model/collective.h"

#include <stdbool.h>

#define LISTED_COLLECTIVES_MAX 32U
#define LISTED_RANKS_MAX 8U

/* What to add to a time on one clock to get that on another. */
struct clock_shift {
    int64_t at;
    int64_t offset;
    double drift;
};

/* Why a rank comes late. */
enum lateness {
    NOT_LATE,
    LATE_BY_IDLING, /* for longer than the others, through `cause` */
    LATE_BY_KERNELS,
    LATE_BY_EVALUATING,
    LATE_FROM_START, /* of a lone step */
    LATE_UNEXPLAINED,
};

/* The GPUs of one process, summed. All zeroes for a GPU that has its process to itself. */
struct siblings {
    uint32_t count;
    bool fit_on_one;
    double busy_share;
    double launch_rate; /* in a nanosecond */
    double used_bytes;  /* at their peaks */
    double card_bytes;  /* that the smallest has; 0 if either is not known */
};

/* A device's dealings with other ranks. Times are totals over the period that its findings are
 * about. */
struct exchange {
    collective_list log; /* the analysis's */
    int64_t from;        /* that period, on its own clock */
    int64_t to;
    int32_t world_size; /* 0 if it is not known */

    bool is_split;
    double waiting_ns;       /* in collectives with no other work beside them */
    double communicating_ns; /* likewise */
    double host_waiting_ns;  /* the part of its `peer_wait` that the rank with the least does not
                                have */
    double paired_ns;        /* the part of the matched waiting that is in sends and receives */
    uint64_t matched;
    double briefest_ns; /* the sum, over those, of the last rank's kernel */
    uint64_t times_last;
    double late_ns;      /* how long the others wait for it, each */
    double held_ns;      /* and together, shared with ranks that are as late */
    double margin_ns;    /* how long the latest of them waits */
    double lead_ns;      /* how much less it waits in the matched ones than the mean rank */
    double lead_squares; /* the sum of the squares of each one's part in that */
    double uneven_share; /* where ranks take turns through their work, the mean one's waiting */

    bool is_in_pipeline; /* most of its waiting is in sends and receives */
    enum lateness lateness;
    enum cause cause;
    double own_ns;        /* in that cause or in kernels; or when its step starts */
    double usual_ns;      /* the same for the ranks that are not like it, over as long a period */
    uint32_t alike_count; /* ranks that spend about as much as it does */
    int32_t alike[LISTED_RANKS_MAX];

    struct siblings siblings;
};

struct listed_collective {

    uint8_t operation;
    uint32_t ranks;
    double waiting_ns;   /* summed over them, whether or not other work ran meanwhile */
    uint32_t late_count; /* 0 if they came together */
    int32_t late[LISTED_RANKS_MAX];
};

struct rank_range {
    int32_t first;
    int32_t last;
};

struct clock_alignment {
    bool is_known;

    struct clock_shift shift;
};

struct ranks {
    int32_t world_size; /* 0 if it is not known */

    VEC(struct rank_range) missing;
    size_t compared; /* how many ranks were; 0 if fewer than two could be */
    uint64_t matched;
    bool are_inferred; /* their numbers, from the order of their GPUs */
    bool lack_numbers; /* and so could not be compared */
    bool is_sampled;   /* only the latest collectives were kept */
    bool is_unmatched; /* there are collectives, but they do not fit together */
    bool has_late_rank;
    bool take_turns; /* much time goes on waiting, but for no rank in particular */
    VEC(struct listed_collective) listed; /* the first few */
    size_t reference;                     /* the input whose clock the others are shifted to */
    VEC(struct clock_alignment) clocks;   /* by input */
};

static inline double exchange_waiting_ns(const struct exchange *exchange) {
    return exchange->waiting_ns + exchange->host_waiting_ns;
}
