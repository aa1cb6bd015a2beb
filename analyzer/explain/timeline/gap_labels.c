#include "explain/timeline/gap_labels.h"

static const share_list *shares_of(struct gap_labels *labels, uint32_t device) {
    while (labels->shares.count <= device) {
        share_list shares = {0};
        analysis_shares(labels->concluded, (uint32_t)labels->shares.count, &shares);
        VEC_PUSH(&labels->shares, shares);
    }
    return &labels->shares.items[device];
}

struct gap_label gap_labels_describe(struct gap_labels *labels,
                                     const struct idle_stretch *stretch) {
    const struct analysis *analysis = labels->concluded;
    const share_list *shares = shares_of(labels, stretch->device);
    struct gap_label label = {0};
    struct {
        int64_t ns;
        uint32_t site;
    } largest[CAUSE_COUNT] = {{0}};
    for (size_t i = 0; i < stretch->charge_count; i++) {
        const struct charge *charge = &stretch->charges[i];
        for (size_t at = VEC_SEARCH(share, shares, share->account >= charge->account);
             at < shares->count && shares->items[at].account == charge->account &&
             analysis->accounts.list.items[charge->account].role == ROLE_IDLE;
             at++) {
            const struct share *share = &shares->items[at];
            int64_t total =
                analysis->ledgers.items[stretch->device].steps.totals.items[share->account].ns;
            int64_t ns = (int64_t)((__int128)charge->amount.ns * share->amount.ns / MAX(total, 1));
            label.causes[share->cause] += ns;
            if (ns > largest[share->cause].ns) {
                largest[share->cause].ns = ns;
                largest[share->cause].site = share_place(share);
            }
        }
    }
    label.cause = largest_cause(label.causes);
    label.site = site_of_frame(&analysis->catalog, largest[label.cause].site);
    return label;
}

void gap_labels_free(struct gap_labels *labels) {
    VEC_EACH (shares, &labels->shares)
        VEC_FREE(shares);
    VEC_FREE(&labels->shares);
}
