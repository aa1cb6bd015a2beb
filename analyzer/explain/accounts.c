#include "explain/accounts.h"

/* Inlined, since the size is known and this is the analysis's most frequent look-up. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t accounts_find(struct accounts *accounts, const struct account *account) {
    uint64_t key = XXH3_64bits(account, sizeof *account);
    uint32_t found = map_get(&accounts->index, key);
    if (!found) {
        found = (uint32_t)VEC_PUSH(&accounts->list, *account) + 1;
        map_put(&accounts->index, key, found);
    }
    return found - 1;
}

void accounts_free(struct accounts *accounts) {
    VEC_FREE(&accounts->list);
    map_free(&accounts->index);
}

void totals_copy(totals *to, const totals *from) {
    VEC_RESERVE(to, from->count);
    to->count = from->count;
    if (from->count)
        memcpy(to->items, from->items, from->count * sizeof *from->items);
}

void totals_add(totals *to, const totals *more) {
    VEC_EXTEND(to, more->count);
    for (size_t i = 0; i < more->count; i++)
        amount_add(&to->items[i], more->items[i]);
}

void totals_between(totals *to, const totals *earlier, const totals *later) {
    totals_copy(to, later);
    for (size_t i = 0; i < earlier->count && i < to->count; i++) {
        struct amount amount = earlier->items[i];
        amount_add(&to->items[i],
                   (struct amount){(int64_t) - (uint64_t)amount.ns, -amount.count, -amount.bytes});
    }
}

void charge_set_add(struct charge_set *set, uint32_t account, struct amount amount) {
    VEC_EXTEND(&set->positions, (size_t)account + 1);
    uint32_t position = set->positions.items[account];
    if (position < set->charges.count && set->charges.items[position].account == account)
        amount_add(&set->charges.items[position].amount, amount);
    else
        set->positions.items[account] =
            (uint32_t)VEC_PUSH(&set->charges, (struct charge){account, amount});
}

void totals_from_charges(totals *to, const struct charge_set *set) {
    VEC_EACH (charge, &set->charges) {
        VEC_EXTEND(to, (size_t)charge->account + 1);
        to->items[charge->account] = charge->amount;
    }
}

void charge_set_free(struct charge_set *set) {
    VEC_FREE(&set->charges);
    VEC_FREE(&set->positions);
}
