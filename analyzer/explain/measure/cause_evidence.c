#include "explain/measure/cause_evidence.h"

#include "explain/measure/stack_lists.h"

#include "explain/measure/code_facts.h"
#include "model/events.h"
#include "util/tally.h"

/* To be worth clearing, a line must block for this much of the time, mostly on a busy GPU. */
#define BLOCKING_SHARE 0.05
#define BLOCKING_IDLE_SHARE 0.2

static void add_activity(struct cause_evidence *evidence, const struct account *account,
                         struct amount amount) {
    if (account->activity == ACTIVITY_IN_SCOPE && account->use == USE_NONE)
        return;
    if (is_between_calls(account->activity)) {
        evidence->cpu_ns += amount.ns;
    } else if (account->activity == CALL_SLEEP) {
        evidence->sleeping_ns += amount.ns;
    } else if (account->activity == CALL_FSYNC) {
        evidence->fsync_ns += amount.ns;
    } else if (account->activity == CALL_SYNC) {
        evidence->syncs += amount.count;
    } else if (account->use != USE_NONE) {
        /* A library that reads its own files, such as fonts, moves none of the job's data. */
        bool moves_data = account->activity == CALL_WRITE ||
                          (account->activity == CALL_READ && account->use != USE_LOCAL);
        evidence->stalled_ns += account->length > UNDER_1_MS ? amount.ns : 0;
        amount_add(&evidence->io, moves_data ? amount : (struct amount){.ns = amount.ns});
    } else if (!call_is_cuda(account->activity) && account->activity < CALL_LOST) {
        evidence->waiting_ns += amount.ns;
        evidence->socket_ns += account->flags & ACCOUNT_ON_SOCKET ? amount.ns : 0;
    }
}

/* A line with a sliver of the time must not stand for a cause that mostly has none. */
void list_largest(struct site_time *list, struct tally *tally, int64_t avoidable, int64_t total,
                  const struct catalog *catalog) {
    int64_t unplaced = avoidable;
    VEC_EACH (entry, &tally->entries)
        unplaced -= entry->ns;
    struct tally_entry top[TOP_SITES];
    tally_finish(tally, top, TOP_SITES);
    bool mostly_unplaced = unplaced * 2 > total && top[0].ns < total / 4;
    for (size_t i = 0; i < TOP_SITES && !mostly_unplaced; i++)
        list[i] = (struct site_time){site_of_frame(catalog, (uint32_t)top[i].key), top[i].ns,
                                     (uint32_t)top[i].key};
}

/* A line where a stack has one, unless that is only the start of a function. */
static uint32_t landmark(const struct stack_role_table *roles, uint32_t stack) {
    uint32_t site = classify_site(roles, stack);
    uint32_t label = stack_roles_of(roles, stack)->label;
    bool is_vague = !site || roles->catalog->frames.items[site].kind == FRAME_IS_TRACED_FUNCTION;
    return is_vague && label ? label : site;
}

/* Emptying the allocator's cache is what makes the other lines allocate, so it comes first. */
static void put_release_first(struct cause_evidence *evidence,
                              const struct classified *classified) {
    struct tally releases = {0};
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        if (account->role == ROLE_IDLE && share->cause == CAUSE_ALLOCATION &&
            stack_roles_of(classified->roles, account->stack)->purpose == CAUSE_ALLOCATION)
            tally_add(&releases, share->site, share->amount.ns);
    }
    struct tally_entry release = tally_largest(&releases);
    for (size_t i = TOP_SITES - 1; i && (double)release.ns >= MENTION_SHARE * (double)evidence->ns;
         i--) {
        struct site_time site = evidence->sites[i];
        if (site.frame == release.key) {
            evidence->sites[i] = evidence->sites[i - 1];
            evidence->sites[i - 1] = site;
        }
    }
}

static void gather_cause(struct cause_evidence *evidence, enum cause cause,
                         const struct classified *classified) {
    evidence->cause = cause;
    struct tally sites = {0};
    struct tally labels = {0};
    struct tally entries = {0};
    struct tally places = {0};
    struct tally bounds = {0};
    struct tally libraries = {0};
    struct tally purposes = {0};
    stack_list stacks = {0};
    int64_t loading[LOADING_COUNT] = {0};
    uint64_t placed_bytes = 0;
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        int64_t ns = share->amount.ns;
        if (account->role != ROLE_IDLE || share->cause != cause)
            continue;
        evidence->ns += ns;
        if (account->flags & ACCOUNT_NOT_AWAITED)
            continue;
        evidence->avoidable_ns += ns;
        evidence->core_ns += share->lacks_core ? ns : 0;
        if (share->lacks_core)
            continue;
        add_activity(evidence, account, share->amount);
        evidence->lock_ns += account->flags & ACCOUNT_HOLDS_LOCK ? ns : 0;
        tally_add(&libraries, share->library, ns);
        tally_add(&purposes, share->purpose, ns);
        evidence->after_upload_ns += account->flags & ACCOUNT_AFTER_UPLOAD ? ns : 0;
        evidence->download_ns += account->work_kind == WORK_DOWNLOAD ? ns : 0;
        evidence->before_upload_ns += account->flags & ACCOUNT_BEFORE_UPLOAD ? ns : 0;
        evidence->other_gpu_ns += account->flags & ACCOUNT_OTHER_GPU ? ns : 0;
        loading[share->loading] += ns;
        tally_add(&labels, share->label, ns);
        tally_add(&sites, share->site, ns);
        stack_list_add(&stacks, classified, share);
        tally_add(&entries, share->entry, ns);
        tally_add(&places, account->place, ns);
        placed_bytes += account->place ? share->amount.bytes : 0;
        bool in_scope = account->activity == ACTIVITY_IN_SCOPE;
        if (share->inferred && (in_scope || account->length > UNDER_1_MS)) {
            evidence->inferred_ns += ns;
            tally_add(&bounds,
                      pair_key(landmark(classified->roles,
                                        in_scope ? account->prior_stack : account->stack),
                               landmark(classified->roles, account->next_stack)),
                      ns);
        }
        evidence->has_unnamed_files |=
            (account->flags & ACCOUNT_IMPORTED) && account->use != USE_NONE;
    }
    const struct catalog *catalog = classified->roles->catalog;
    list_largest(evidence->sites, &sites, evidence->avoidable_ns, evidence->ns, catalog);
    list_largest(evidence->labels, &labels, evidence->avoidable_ns, evidence->ns, catalog);
    evidence->stacks = stack_list_finish(&stacks, classified);
    struct tally_entry entry = tally_largest(&entries);
    if (entry.ns * 2 > evidence->ns)
        evidence->entry = site_of_frame(catalog, (uint32_t)entry.key);
    evidence->has_other_places = places.entries.count > 1;
    uint64_t place = tally_largest(&places).key;
    /* Images have no place, and a line of text beside them must not stand for their bytes. */
    if (placed_bytes < evidence->io.bytes / 2 && evidence->stalled_ns * 2 <= evidence->ns)
        place = 0;
    evidence->place = place ? catalog_text(catalog, (uint32_t)place) : NULL;
    evidence->filesystem = place ? catalog_filesystem(catalog, evidence->place) : NULL;
    struct tally_entry library = tally_largest(&libraries);
    evidence->library = (enum library)library.key;
    evidence->library_ns = library.ns;
    struct tally_entry purpose = tally_largest(&purposes);
    if (purpose.ns * 2 > evidence->ns &&
        (purpose.key == CAUSE_LOGGING || purpose.key == CAUSE_CHECKPOINT))
        evidence->purpose = (enum cause)purpose.key;
    evidence->restart_ns = loading[LOADING_WORKER_RESTART];
    struct tally_entry widest = tally_largest(&bounds);
    uint64_t pair = widest.key;
    evidence->inferred_between_ns = widest.ns;
    evidence->inferred_from = site_of_frame(catalog, (uint32_t)(pair >> 32));
    evidence->inferred_to = site_of_frame(catalog, (uint32_t)pair);
    for (enum loading where = 0; where < LOADING_COUNT; where++)
        if (loading[where] * 2 > evidence->ns)
            evidence->loading = where;
}

static void gather_blocking_line(struct blocking_line *blocking, int64_t window,
                                 const struct classified *classified) {
    struct tally blocked = {0};
    VEC_EACH (share, classified->shares)
        if (account_of(classified, share)->role == ROLE_BLOCKED)
            tally_add(&blocked, share_place(share), share->amount.ns);
    struct tally_entry longest = tally_largest(&blocked);
    int64_t idle = 0;
    int64_t launching = 0;
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        if (share_place(share) != longest.key)
            continue;
        if (account->role == ROLE_BLOCKED && account->activity == CALL_LAUNCH)
            launching += share->amount.ns;
        if (account->role == ROLE_IDLE && !is_between_calls(account->activity))
            idle += share->amount.ns;
    }
    if (longest.key && (double)longest.ns >= BLOCKING_SHARE * (double)window &&
        (double)idle <= BLOCKING_IDLE_SHARE * (double)longest.ns)
        *blocking =
            (struct blocking_line){site_of_frame(classified->roles->catalog, (uint32_t)longest.key),
                                   longest.ns, idle, launching * 2 > longest.ns};
}

void gather_cause_evidence(struct device_report *device, const struct classified *classified) {
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        gather_cause(&device->evidence[cause], cause, classified);
    put_release_first(&device->evidence[CAUSE_ALLOCATION], classified);
    gather_code_facts(device, classified);
    const struct period_summary *period = report_period(device);
    gather_blocking_line(&device->blocking, period->window_ns, classified);
    /* With idle time spread over many lines, a blocking one is cleared only by a busy GPU, and not
     * by one that may be waiting in a collective. */
    int64_t working = device->blocking.blocked_ns - device->blocking.idle_ns;
    if (working > period->busy_ns + period->busy_ns / 4 || period->collective_ns > working / 2)
        device->blocking = (struct blocking_line){0};
}
