#include "explain/ledger/long_gaps.h"

#include "util/tally.h"

#define KEPT_MAX 128U

void long_gaps_add(long_gaps *gaps, int64_t start, int64_t end, const struct charge_set *charges) {
    size_t place = VEC_SEARCH(gap, gaps, gap->end - gap->start < end - start);
    if (place == KEPT_MAX)
        return;
    if (gaps->count == KEPT_MAX)
        free(gaps->items[--gaps->count].charges.items);
    struct long_gap_charges gap = {.start = start, .end = end};
    VEC_EACH (charge, &charges->charges)
        VEC_PUSH(&gap.charges, *charge);
    VEC_PUSH(gaps, gap);
    memmove(gaps->items + place + 1, gaps->items + place, (gaps->count - place - 1) * sizeof gap);
    gaps->items[place] = gap;
}

static share_list idle_shares(const struct long_gap_charges *gap,
                              const struct line_roles *line_roles,
                              const struct accounts *accounts) {
    AUTO_FREE totals amounts = {0};
    VEC_EACH (charge, &gap->charges) {
        VEC_EXTEND(&amounts, (size_t)charge->account + 1);
        amounts.items[charge->account] = charge->amount;
    }
    share_list shares = {0};
    classify_totals(line_roles, accounts, &amounts, &shares, 0);
    VEC_KEEP_IF(share, &shares, accounts->list.items[share->account].role == ROLE_IDLE);
    return shares;
}

static struct long_gap explain(const struct long_gap_charges *gap,
                               const struct line_roles *line_roles,
                               const struct accounts *accounts) {
    AUTO_FREE share_list shares = idle_shares(gap, line_roles, accounts);
    int64_t causes[CAUSE_COUNT] = {0};
    struct long_gap named = {.start = gap->start, .end = gap->end};
    VEC_EACH (share, &shares)
        if ((causes[share->cause] += share->amount.ns) > causes[named.cause])
            named.cause = share->cause;
    struct tally places = {0};
    VEC_EACH (share, &shares)
        if (share->cause == named.cause)
            tally_add(&places, share_place(share), share->amount.ns);
    named.frame = (uint32_t)tally_largest(&places).key;
    return named;
}

struct long_gap long_gap_explain(int64_t start, int64_t end, const struct charge_set *charges,
                                 const struct line_roles *line_roles,
                                 const struct accounts *accounts) {
    struct long_gap_charges gap = {start, end, {charges->charges.items, charges->charges.count, 0}};
    return explain(&gap, line_roles, accounts);
}

/* Work may have run in a gap with missing records, so that is no stall. */
static bool is_hole(const struct long_gap_charges *gap, const struct accounts *accounts) {
    int64_t missing = 0;
    VEC_EACH (charge, &gap->charges) {
        uint8_t activity = accounts->list.items[charge->account].activity;
        missing += activity == ACTIVITY_HOLE || activity == ACTIVITY_QUEUED ? charge->amount.ns : 0;
    }
    return missing > (gap->end - gap->start) / 2;
}

void long_gaps_explain(const long_gaps *gaps, const struct line_roles *line_roles,
                       const struct accounts *accounts, int64_t since,
                       struct long_gap worst[WORST_STALLS_MAX]) {
    memset(worst, 0, WORST_STALLS_MAX * sizeof *worst);
    size_t count = 0;
    VEC_EACH (gap, gaps)
        if (count < WORST_STALLS_MAX && gap->start >= since && !is_hole(gap, accounts))
            worst[count++] = explain(gap, line_roles, accounts);
}

DEFINE_ORDER(compare_starts, struct long_gap_charges, COMPARE(a->start, b->start))

void long_gaps_find_bursts(const long_gaps *gaps, const struct line_roles *line_roles,
                           const struct accounts *accounts, int64_t from, int64_t to, int64_t apart,
                           struct bursts bursts[CAUSE_COUNT]) {
    AUTO_FREE long_gaps in_order = {0};
    VEC_EACH (gap, gaps)
        if (gap->start >= from && gap->start < to)
            VEC_PUSH(&in_order, *gap);
    VEC_SORT(&in_order, compare_starts);
    int64_t sums[CAUSE_COUNT] = {0};
    VEC_EACH (gap, &in_order) {
        AUTO_FREE share_list shares = idle_shares(gap, line_roles, accounts);
        VEC_EACH (share, &shares)
            sums[share->cause] += share->amount.ns;
        if (gap != VEC_LAST(&in_order) && gap[1].start - gap->end < apart)
            continue;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            bursts[cause].longest_ns = MAX(bursts[cause].longest_ns, sums[cause]);
            if (sums[cause] >= LONG_GAP_MIN)
                amount_add(&bursts[cause].long_ones, (struct amount){sums[cause], 1, 0});
            sums[cause] = 0;
        }
    }
}

void long_gaps_free(long_gaps *gaps) {
    VEC_EACH (gap, gaps)
        VEC_FREE(&gap->charges);
    VEC_FREE(gaps);
}
