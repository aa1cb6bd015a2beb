#include "explain/loading/worker_activity.h"

#include "explain/measure/cause_evidence.h"
#include "explain/measure/stack_lists.h"

#define SAMPLES_MIN 20

/* A hand-written loader's time is booked to its own lines, since its waiter has no purpose. */
static bool is_worker_activity(const struct account *account, const struct share *share) {
    return account->role == ROLE_UPSTREAM ||
           (account->role == ROLE_IDLE && account->group && share->cause == CAUSE_DATA_LOADING);
}

/* A chain of waits can also lead back to the training thread. */
static bool is_of_workers(const struct classified *classified, const struct account *account) {
    return !account->group || thread_groups_purpose(classified->groups, account->group) ||
           classified->groups->list.items[account->group].are_processes;
}

static void find_waited_groups(struct worker_activity *activity,
                               const struct classified *classified) {
    struct tally groups = {0};
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        if (is_worker_activity(account, share) && account->group &&
            is_of_workers(classified, account) &&
            !classified->groups->list.items[account->group].relays)
            tally_add(&groups, account->group, share->amount.ns);
    }
    struct tally_entry waited[WAITED_GROUPS_MAX];
    tally_finish(&groups, waited, WAITED_GROUPS_MAX);
    for (size_t i = 0; i < WAITED_GROUPS_MAX; i++) {
        activity->groups[i].id = (uint16_t)waited[i].key;
        activity->groups[i].ns = waited[i].ns;
    }
}

struct work_lists {
    struct tally sites;
    stack_list stacks;
};

static void add_work(struct work_lists *lists, const struct classified *classified, uint32_t stack,
                     int64_t ns) {
    uint32_t site = classify_site(classified->roles, stack);
    tally_add(&lists->sites, site, ns);
    stack_list_add(&lists->stacks, classified,
                   &(struct share){.stack = stack, .site = site, .amount.ns = ns});
}

static uint64_t samples_of(const struct thread_group *group) {
    uint64_t samples = 0;
    VEC_EACH (count, &group->loading_samples)
        samples += *count;
    return samples;
}

/* A wait mostly covers the end of a batch, its collating and its handing over. So the time that
 * workers compute is divided as all of their work is. */
static void add_computing(struct work_lists *lists, const struct classified *classified,
                          const struct thread_group *group, int64_t ns) {
    double each = (double)ns / (double)samples_of(group);
    for (uint32_t stack = 1; stack < group->loading_samples.count; stack++)
        if (group->loading_samples.items[stack])
            add_work(lists, classified, stack,
                     (int64_t)(each * group->loading_samples.items[stack]));
}

void gather_worker_activity(struct device_report *device, const struct classified *classified) {
    struct worker_activity *activity = &device->worker_activity;
    find_waited_groups(activity, classified);
    uint16_t crew = activity->groups[0].id;
    bool is_sampled = crew && samples_of(&classified->groups->list.items[crew]) >= SAMPLES_MIN;
    struct work_lists lists = {0};
    struct tally places = {0};
    int64_t computing = 0;
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        int64_t ns = share->amount.ns;
        if (!is_worker_activity(account, share))
            continue;
        activity->ns += ns;
        activity->starting_ns += account->flags & ACCOUNT_STARTING ? ns : 0;
        activity->first_fetch_ns += (account->flags & ACCOUNT_STARTING) && share->fetches ? ns : 0;
        bool computes = account->activity == ACTIVITY_BETWEEN_CALLS;
        if (account->use == USE_READ_DATA && !computes)
            amount_add(&activity->reading,
                       account->activity == CALL_READ ? share->amount : (struct amount){.ns = ns});
        tally_add(&places, account->place, ns);
        if (!is_of_workers(classified, account))
            continue;
        bool is_starting = (account->flags & ACCOUNT_STARTING) && !share->fetches;
        bool hands_over = !share->fetches && account->role == ROLE_UPSTREAM;
        if (is_sampled && !is_starting && (computes || hands_over))
            computing += ns;
        else
            add_work(&lists, classified, share->sample || computes ? share->sample : account->stack,
                     ns);
    }
    if (computing)
        add_computing(&lists, classified, &classified->groups->list.items[crew], computing);
    const struct catalog *catalog = classified->roles->catalog;
    list_largest(activity->hottest, &lists.sites, 0, 0, catalog);
    activity->stacks = stack_list_finish(&lists.stacks, classified);
    uint32_t place = (uint32_t)tally_largest(&places).key;
    activity->place = place ? catalog_text(catalog, place) : NULL;
    activity->filesystem = place ? catalog_filesystem(catalog, activity->place) : NULL;
}
