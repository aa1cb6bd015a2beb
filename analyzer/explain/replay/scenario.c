#include "explain/replay/scenario.h"

static bool is_among(const struct site_time *list, uint32_t frame, int64_t total) {
    for (size_t i = 0; i < TOP_SITES; i++)
        if (list[i].frame == frame &&
            (i == 0 || (double)list[i].ns >= MENTION_SHARE * (double)total))
            return true;
    return false;
}

static bool is_named(const struct cause_evidence *evidence, const struct share *share) {
    bool by_line = evidence->sites[0].frame && (share->site || !evidence->labels[0].frame);
    const struct site_time *list = by_line ? evidence->sites : evidence->labels;
    uint32_t frame = by_line ? share->site : share->label;
    return !frame || !list[0].frame || is_among(list, frame, evidence->ns);
}

static void change(struct scenario *scenario, const struct host_time *host_time,
                   const struct share *share, enum dropping dropping) {
    VEC_EXTEND(&scenario->changes, host_time->amounts.count);
    struct change *change = &scenario->changes.items[share->account];
    double part =
        (double)share->amount.ns / (double)MAX(host_time->amounts.items[share->account].ns, 1);
    change->removed = (float)MIN(change->removed + part, 1);
    if (change->removed > 0.5)
        change->dropping = (uint8_t)MAX(change->dropping, dropping);
}

/* Taking a batch from a worker costs the training thread something, however early it is ready. */
static bool receives_batch(const struct account *account, const struct cause_evidence *evidence) {
    return evidence->loading != LOADING_IN_TRAINING_THREAD &&
           account->activity == ACTIVITY_BETWEEN_CALLS && !account->group;
}

static bool is_incidental(const struct share *share, const struct account *account) {
    return (share->cause == CAUSE_HOST_COMPUTE || share->cause == CAUSE_HOST_WAIT) &&
           !account->group && account->length <= UNDER_10_MS &&
           !(account->flags & ACCOUNT_IMPORTED);
}

void scenario_remove(struct scenario *scenario, const struct host_time *host_time, enum cause cause,
                     const struct cause_evidence *evidence) {
    bool by_line = cause == CAUSE_HOST_COMPUTE || cause == CAUSE_HOST_WAIT || cause == CAUSE_SYNC ||
                   cause == CAUSE_TRANSFER;
    bool takes_its_copies = cause == CAUSE_LOGGING || cause == CAUSE_CHECKPOINT;
    VEC_EACH (share, &host_time->shares) {
        const struct account *account = &host_time->accounts->list.items[share->account];
        bool is_own = share->cause == cause;
        /* A blocking copy is made of a copy and a sync. */
        is_own |= cause == CAUSE_TRANSFER && share->cause == CAUSE_SYNC && share_place(share);
        is_own |= cause == CAUSE_SYNC && share->cause == CAUSE_TRANSFER &&
                  (account->flags & ACCOUNT_SMALL_COPY) && share_place(share);
        if (is_own && by_line && !is_named(evidence, share))
            continue;
        if (is_own && cause == CAUSE_DATA_LOADING && share->loading != LOADING_WORKER_RESTART &&
            receives_batch(account, evidence))
            continue;
        bool keeps_waits =
            cause == CAUSE_LAUNCH || cause == CAUSE_DATA_LOADING || cause == CAUSE_HOST_WAIT;
        bool serves_it =
            (takes_its_copies && share->purpose == cause) ||
            (cause == CAUSE_TRANSFER && evidence->purpose && share->cause == evidence->purpose);
        /* Garbage goes with the code that makes it, and a graph runs none of the Python it stands
         * for. */
        serves_it |= share->cause == CAUSE_GC && share->purpose == cause;
        serves_it |= cause == CAUSE_LAUNCH && share->launches && is_incidental(share, account);
        if (is_own || serves_it)
            change(scenario, host_time, share,
                   cause == CAUSE_SYNC ? DROP_UNLESS_NEEDED
                   : keeps_waits       ? DROP_NOTHING
                                       : DROP_ALWAYS);
    }
}

void scenario_drop_syncs(struct scenario *scenario, const struct host_time *host_time,
                         uint32_t place) {
    VEC_EACH (share, &host_time->shares)
        if (share->cause == CAUSE_SYNC && share_place(share) == place)
            change(scenario, host_time, share, DROP_UNLESS_NEEDED);
}
