#include "explain/loading/worker_activity.h"

#include "explain/measure/cause_evidence.h"
#include "explain/measure/stack_lists.h"

/* A hand-written loader's time is booked to its own lines, since its waiter has no purpose. */
static bool is_worker_activity(const struct account *account, const struct share *share) {
    return account->role == ROLE_UPSTREAM ||
           (account->role == ROLE_IDLE && account->group && share->cause == CAUSE_DATA_LOADING);
}

void gather_worker_activity(struct device_report *device, const struct classified *classified) {
    struct worker_activity *worker_activity = &device->worker_activity;
    struct tally sites = {0};
    struct tally places = {0};
    struct tally groups = {0};
    stack_list stacks = {0};
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        int64_t ns = share->amount.ns;
        if (!is_worker_activity(account, share))
            continue;
        worker_activity->ns += ns;
        worker_activity->starting_ns += account->flags & ACCOUNT_STARTING ? ns : 0;
        worker_activity->first_fetch_ns +=
            (account->flags & ACCOUNT_STARTING) && share->fetches ? ns : 0;
        if (account->use == USE_READ_DATA && account->activity != ACTIVITY_BETWEEN_CALLS)
            amount_add(&worker_activity->reading,
                       account->activity == CALL_READ ? share->amount : (struct amount){.ns = ns});
        /* With no line of its own, a worker's time stands at the line that waits for it. A chain of
         * waits can also lead back to the training thread. */
        bool is_workers = !account->group ||
                          thread_groups_purpose(classified->groups, account->group) ||
                          classified->groups->list.items[account->group].are_processes;
        if (is_workers && share->site != stack_roles_of(classified->roles, account->via)->site)
            tally_add(&sites, share->site, ns);
        if (is_workers)
            stack_list_add(&stacks, classified, share);
        tally_add(&places, account->place, ns);
        if (is_workers && account->group && !classified->groups->list.items[account->group].relays)
            tally_add(&groups, account->group, ns);
    }
    const struct catalog *catalog = classified->roles->catalog;
    list_largest(worker_activity->hottest, &sites, 0, 0, catalog);
    worker_activity->stacks = stack_list_finish(&stacks, classified);
    uint32_t place = (uint32_t)tally_largest(&places).key;
    worker_activity->place = place ? catalog_text(catalog, place) : NULL;
    worker_activity->filesystem =
        place ? catalog_filesystem(catalog, worker_activity->place) : NULL;
    struct tally_entry waited[WAITED_GROUPS_MAX];
    tally_finish(&groups, waited, WAITED_GROUPS_MAX);
    for (size_t i = 0; i < WAITED_GROUPS_MAX; i++) {
        worker_activity->groups[i].id = (uint16_t)waited[i].key;
        worker_activity->groups[i].ns = waited[i].ns;
    }
}
