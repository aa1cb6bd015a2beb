#include "explain/steps/accounts.h"

/* Field by field: the account has only just been filled in, and wider loads would stall on that. */
static uint64_t hash_account(const volatile struct account *account) {
    uint32_t kinds = account->role +
                     251U * (account->length + 251U * (account->work_kind + 251U * account->use));
    uint32_t who =
        account->activity | (uint32_t)account->group << 8 | (uint32_t)account->phase << 24;
    uint64_t first =
        hash_words(pair_key(account->flags, kinds), pair_key(account->stack, account->next_stack));
    uint64_t second =
        hash_words(pair_key(account->via, account->sync_stack), pair_key(account->pool, who));
    return hash_words(first ^ pair_key(account->prior_stack, account->place), second);
}

uint32_t accounts_find(struct accounts *accounts, const struct account *account) {
    uint64_t key = hash_account(account);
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
    map_free(&accounts->phase_calls);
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

void totals_take_out_own(totals *amounts, const struct accounts *accounts) {
    double due = 0;
    for (size_t id = 0; id < amounts->count; id++) {
        const struct account *account = &accounts->list.items[id];
        if (account->role != ROLE_OWN)
            continue;
        int64_t *pool = &amounts->items[account->pool].ns;
        due += (double)amounts->items[id].ns * accounts->own_scale;
        int64_t taken = (int64_t)MAX(MIN(due, (double)*pool), 0);
        taken = MIN(taken, MAX(*pool, 0));
        amounts->items[id].ns = taken;
        *pool -= taken;
        due -= (double)taken;
    }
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
