#include "explain/summary.h"

#include "model/events.h"

/* To be worth clearing, a line must block for this much of the time, mostly on a busy GPU. */
#define INNOCENT_SHARE 0.05
#define INNOCENT_IDLE_SHARE 0.2

static const struct account *account_of(const struct classified *classified,
                                        const struct share *share) {
    return &classified->accounts->list.items[share->account];
}

static void add_work(struct period_summary *summary, const struct account *account,
                     struct amount amount) {
    if (account->work_kind == WORK_KERNEL)
        amount_add(&summary->kernels, amount);
    summary->graphs += account->work_kind == WORK_GRAPH ? amount.count : 0;
    summary->collective_ns += account->flags & ACCOUNT_COLLECTIVE ? amount.ns : 0;
    if (!is_transfer(account->work_kind))
        return;
    struct traffic *traffic =
        account->work_kind == WORK_UPLOAD ? &summary->uploads : &summary->downloads;
    amount_add(&traffic->all, amount);
    traffic->pageable_bytes += account->flags & ACCOUNT_PAGEABLE ? amount.bytes : 0;
    traffic->small_copies += account->flags & ACCOUNT_SMALL_COPY ? amount.count : 0;
    traffic->memory_is_unknown |= (account->flags & ACCOUNT_MEMORY_UNKNOWN) != 0;
}

void summary_add(struct period_summary *summary, const struct classified *classified) {
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        if (account->role == ROLE_BUSY) {
            summary->busy_ns += share->amount.ns;
        } else if (account->role == ROLE_IDLE) {
            summary->idle_ns += share->amount.ns;
            summary->causes[share->cause] += share->amount.ns;
            summary->hole_ns += account->activity == ACTIVITY_HOLE ? share->amount.ns : 0;
            summary->queued_ns += account->activity == ACTIVITY_QUEUED ? share->amount.ns : 0;
        } else if (account->role == ROLE_WORK) {
            add_work(summary, account, share->amount);
        }
    }
    summary->window_ns = summary->busy_ns + summary->idle_ns;
}

struct site summary_site(const struct catalog *catalog, uint32_t id) {
    if (!id)
        return (struct site){0};
    const struct frame *frame = &catalog->frames.items[id];
    const char *file = catalog_text(catalog, frame->line ? frame->file : frame->module);
    return (struct site){frame_is_label(frame) ? NULL : file,
                         catalog_text(catalog, frame->function), frame->line, frame->kind};
}

struct tally_entry {
    uint64_t key;
    int64_t ns;
};

/* Sums time by key. Key 0 stands for "none", and is left out. */
struct tally {
    VEC(struct tally_entry) entries;
    struct map index;
};

static void tally_add(struct tally *tally, uint64_t key, int64_t ns) {
    if (!key)
        return;
    uint32_t found = map_get(&tally->index, key);
    if (found && tally->entries.items)
        tally->entries.items[found - 1].ns += ns;
    else
        map_put(&tally->index, key,
                (uint32_t)VEC_PUSH(&tally->entries, (struct tally_entry){key, ns}) + 1);
}

static int compare_entries(const void *left, const void *right) {
    const struct tally_entry *a = left;
    const struct tally_entry *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->key, b->key);
}

/* Copies out the largest entries, padded with zeroes, and frees the tally. */
static void tally_finish(struct tally *tally, struct tally_entry *largest, size_t count) {
    VEC_SORT(&tally->entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        largest[i] = i < tally->entries.count ? tally->entries.items[i] : (struct tally_entry){0};
    VEC_FREE(&tally->entries);
    map_free(&tally->index);
}

static struct tally_entry tally_largest(struct tally *tally) {
    struct tally_entry largest;
    tally_finish(tally, &largest, 1);
    return largest;
}

static void add_activity(struct evidence *evidence, const struct account *account,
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
        bool moves_data = account->activity == CALL_READ || account->activity == CALL_WRITE;
        amount_add(&evidence->io, moves_data ? amount : (struct amount){.ns = amount.ns});
    } else if (!call_is_cuda(account->activity) && account->activity < CALL_LOST) {
        evidence->waiting_ns += amount.ns;
    }
}

/* A line with a sliver of the time must not stand for a cause that mostly has none. */
static void list_largest(struct site_time *list, struct tally *tally, int64_t avoidable,
                         int64_t total, const struct catalog *catalog) {
    int64_t unplaced = avoidable;
    VEC_EACH (entry, &tally->entries)
        unplaced -= entry->ns;
    struct tally_entry top[TOP_SITES];
    tally_finish(tally, top, TOP_SITES);
    bool mostly_unplaced = unplaced * 2 > total && top[0].ns < total / 4;
    for (size_t i = 0; i < TOP_SITES && !mostly_unplaced; i++)
        list[i] = (struct site_time){summary_site(catalog, (uint32_t)top[i].key), top[i].ns};
}

/* A line where a stack has one, unless that is only the start of a function. */
static uint32_t landmark(const struct trait_table *traits, uint32_t stack) {
    uint32_t site = classify_site(traits, stack);
    uint32_t label = traits_of(traits, stack)->label;
    bool is_vague = !site || traits->catalog->frames.items[site].kind == FRAME_IS_TRACED_FUNCTION;
    return is_vague && label ? label : site;
}

static void gather_cause(struct evidence *evidence, enum cause cause,
                         const struct classified *classified) {
    struct tally sites = {0};
    struct tally labels = {0};
    struct tally entries = {0};
    struct tally places = {0};
    struct tally bounds = {0};
    int64_t loading[LOADING_COUNT] = {0};
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        int64_t ns = share->amount.ns;
        if (account->role != ROLE_IDLE || share->cause != cause)
            continue;
        evidence->ns += ns;
        if (account->flags & ACCOUNT_NOT_AWAITED)
            continue;
        evidence->avoidable_ns += ns;
        add_activity(evidence, account, share->amount);
        evidence->after_upload_ns += account->flags & ACCOUNT_AFTER_UPLOAD ? ns : 0;
        evidence->other_gpu_ns += account->flags & ACCOUNT_OTHER_GPU ? ns : 0;
        loading[share->loading] += ns;
        tally_add(&labels, share->label, ns);
        tally_add(&sites, share->site, ns);
        tally_add(&entries, share->entry, ns);
        tally_add(&places, account->place, ns);
        bool in_scope = account->activity == ACTIVITY_IN_SCOPE;
        if (share->inferred && (in_scope || account->length > UNDER_1_MS)) {
            evidence->inferred_ns += ns;
            tally_add(&bounds,
                      pair_key(landmark(classified->traits,
                                        in_scope ? account->prior_stack : account->stack),
                               landmark(classified->traits, account->next_stack)),
                      ns);
        }
        evidence->has_unnamed_files |=
            (account->flags & ACCOUNT_IMPORTED) && account->use != USE_NONE;
    }
    const struct catalog *catalog = classified->traits->catalog;
    list_largest(evidence->sites, &sites, evidence->avoidable_ns, evidence->ns, catalog);
    list_largest(evidence->labels, &labels, evidence->avoidable_ns, evidence->ns, catalog);
    struct tally_entry entry = tally_largest(&entries);
    if (entry.ns * 2 > evidence->ns)
        evidence->entry = summary_site(catalog, (uint32_t)entry.key);
    evidence->has_other_places = places.entries.count > 1;
    uint64_t place = tally_largest(&places).key;
    evidence->place = place ? catalog_text(catalog, (uint32_t)place) : NULL;
    struct tally_entry widest = tally_largest(&bounds);
    uint64_t pair = widest.key;
    evidence->inferred_between_ns = widest.ns;
    evidence->inferred_from = summary_site(catalog, (uint32_t)(pair >> 32));
    evidence->inferred_to = summary_site(catalog, (uint32_t)pair);
    for (enum loading where = 0; where < LOADING_COUNT; where++)
        if (loading[where] * 2 > evidence->ns)
            evidence->loading = where;
}

static void gather_upstream(struct upstream *upstream, const struct classified *classified) {
    struct tally sites = {0};
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        if (account->role != ROLE_UPSTREAM)
            continue;
        upstream->ns += share->amount.ns;
        if (account->use == USE_READ_DATA && account->activity != ACTIVITY_BETWEEN_CALLS)
            upstream->reading_ns += share->amount.ns;
        /* A forked worker's stack still begins with the frames of the loop that started it. */
        if (share->site != traits_of(classified->traits, account->via)->site)
            tally_add(&sites, share->site, share->amount.ns);
    }
    struct tally_entry hottest = tally_largest(&sites);
    upstream->hottest = (struct site_time){
        summary_site(classified->traits->catalog, (uint32_t)hottest.key), hottest.ns};
}

static void gather_innocent(struct innocent *innocent, int64_t window,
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
    if (longest.key && (double)longest.ns >= INNOCENT_SHARE * (double)window &&
        (double)idle <= INNOCENT_IDLE_SHARE * (double)longest.ns)
        *innocent =
            (struct innocent){summary_site(classified->traits->catalog, (uint32_t)longest.key),
                              longest.ns, idle, launching * 2 > longest.ns};
}

void summary_gather_evidence(struct device_report *device, const struct classified *classified) {
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        gather_cause(&device->evidence[cause], cause, classified);
    gather_upstream(&device->upstream, classified);
    const struct period_summary *period = report_period(device);
    gather_innocent(&device->innocent, period->window_ns, classified);
    /* With idle time spread over many lines, a blocking one is cleared only by a busy GPU, and not
     * by one that may be waiting in a collective. */
    int64_t working = device->innocent.blocked_ns - device->innocent.idle_ns;
    if (working > period->busy_ns + period->busy_ns / 4 || period->collective_ns > working / 2)
        device->innocent = (struct innocent){0};
}
