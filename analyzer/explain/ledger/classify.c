#include "explain/ledger/classify.h"

#include "explain/steps/phase_visits.h"
#include "model/events.h"

struct subject {
    const struct line_roles *line_roles;
    const struct account *account;
    uint32_t stack; /* the call's own or a sample's; 0 between calls without one */
    const struct stack_roles *roles;
    const struct stack_roles *via;
};

uint32_t classify_site(const struct stack_role_table *table, uint32_t stack) {
    const struct stack_roles *roles = stack_roles_of(table, stack);
    return roles->site ? roles->site : roles->stand_in;
}

static struct share at_own_site(const struct subject *subject, enum cause cause) {
    const struct stack_roles *own = subject->roles;
    const struct stack_roles *via = subject->via;
    struct share share = {
        .cause = cause,
        .library = own->library,
        .launches = line_roles_line_launches(subject->line_roles,
                                             own->site ? subject->stack : subject->account->via),
        .fetches = own->loading == LOADING_IN_TRAINING_THREAD};
    /* A native frame inside a Python program's runtime says less than the line waiting for it. */
    share.site = own->site                           ? own->site
                 : via->site                         ? via->site
                 : via->is_python && !own->is_python ? via->stand_in
                                                     : own->stand_in;
    bool is_own = share.site ? share.site == own->site || share.site == own->stand_in
                             : !subject->account->via;
    share.stack = is_own ? subject->stack : subject->account->via;
    /* Dispatch is spread over all operators, so the range around them says more. */
    uint32_t range = own->range ? own->range : via->range;
    share.label = cause == CAUSE_LAUNCH && range ? range : own->label ? own->label : via->label;
    if (cause == CAUSE_DATA_LOADING) {
        share.loading = own->loading;
        if ((subject->account->flags & ACCOUNT_OTHER_THREAD) ||
            thread_groups_purpose(subject->line_roles->groups, subject->account->group) ||
            (own->in_queue && !own->purpose))
            share.loading = LOADING_IN_WORKERS;
        else if (!own->purpose)
            share.loading = LOADING_IN_TRAINING_THREAD;
    }
    uint32_t entry = own->purpose == cause && own->entry ? own->entry : via->site;
    share.entry = entry != share.site ? entry : 0;
    return share;
}

/* Frames of known libraries first, then what the line does, then what its functions and its
 * thread do, then what its result is used for. */
static enum cause purpose_of(const struct subject *subject) {
    enum cause of_thread =
        thread_groups_purpose(subject->line_roles->groups, subject->account->group);
    if (subject->roles->purpose == CAUSE_HOST_WAIT && of_thread)
        return of_thread;
    if (subject->roles->purpose || subject->roles->importing)
        return subject->roles->purpose;
    bool dispatching = subject->roles->in_framework &&
                       line_roles_line_launches(subject->line_roles, subject->stack);
    enum cause purpose =
        dispatching ? CAUSE_UNKNOWN : line_roles_line_purpose(subject->line_roles, subject->stack);
    purpose = purpose ? purpose : line_roles_function_purpose(subject->line_roles, subject->stack);
    purpose = purpose ? purpose : of_thread;
    bool supplies_upload = !purpose && (subject->account->flags & ACCOUNT_BEFORE_UPLOAD) &&
                           (subject->roles->in_queue || subject->via->in_queue ||
                            line_roles_is_named_loader(subject->line_roles, subject->stack));
    return supplies_upload && !(subject->account->flags & ACCOUNT_HOLDS_LOCK) ? CAUSE_DATA_LOADING
                                                                              : purpose;
}

static struct share purpose_or(const struct subject *subject, enum cause otherwise) {
    enum cause purpose = purpose_of(subject);
    return at_own_site(subject, purpose ? purpose : otherwise);
}

/* Dispatch is the fault of a sync just before it, which emptied the queue that would hide it. */
static struct share dispatch(const struct subject *subject) {
    if (subject->roles->purpose)
        return at_own_site(subject, subject->roles->purpose);
    if (subject->roles->importing)
        return at_own_site(subject, CAUSE_HOST_COMPUTE);
    if (!(subject->account->flags & ACCOUNT_AFTER_SYNC))
        return at_own_site(subject, CAUSE_LAUNCH);
    return (struct share){
        .cause = CAUSE_SYNC,
        .stack = subject->account->sync_stack,
        .site = classify_site(subject->line_roles->roles, subject->account->sync_stack),
        .label = stack_roles_of(subject->line_roles->roles, subject->account->sync_stack)->label};
}

static struct share serving(const struct subject *subject, enum cause cause) {
    struct share share = at_own_site(subject, cause);
    struct subject line = *subject;
    line.roles = &(struct stack_roles){.purpose = subject->roles->purpose};
    share.purpose = purpose_of(&line);
    return share;
}

static struct share copy(const struct subject *subject) {
    const struct account *account = subject->account;
    if (account->work_kind == WORK_DOWNLOAD && (account->flags & ACCOUNT_SMALL_COPY))
        return serving(subject, CAUSE_SYNC);
    if (is_transfer(account->work_kind) || (account->activity == CALL_COPY && !account->work_kind))
        return serving(subject, CAUSE_TRANSFER);
    return dispatch(subject);
}

static enum cause cause_of_use(enum io_use use) {
    return use == USE_READ_DATA     ? CAUSE_DATA_LOADING
           : use == USE_WRITE_LOG   ? CAUSE_LOGGING
           : use == USE_WRITE_STATE ? CAUSE_CHECKPOINT
                                    : CAUSE_UNKNOWN;
}

static struct share input_output(const struct subject *subject) {
    enum io_use use = subject->account->use;
    if (subject->roles->importing || use == USE_LOCAL)
        return purpose_or(subject, CAUSE_HOST_COMPUTE);
    /* A logger that reads its own file back is still logging. */
    enum cause purpose = use == USE_READ_DATA && !subject->roles->purpose
                             ? line_roles_function_purpose(subject->line_roles, subject->stack)
                             : subject->roles->purpose;
    /* And a loader's worker that fills a cache is still loading. */
    if (!purpose && thread_groups_purpose(subject->line_roles->groups, subject->account->group) ==
                        CAUSE_DATA_LOADING)
        purpose = CAUSE_DATA_LOADING;
    if (!purpose)
        purpose = cause_of_use(use);
    return purpose ? at_own_site(subject, purpose) : purpose_or(subject, CAUSE_HOST_WAIT);
}

static bool in_framework(const struct subject *subject) {
    return subject->roles->is_python ? subject->roles->in_framework : subject->via->in_framework;
}

/* A brief wait inside the framework is a hand-over between its threads. On crowded cores, that to
 * and from the backward pass takes a time slice. */
static struct share wait(const struct subject *subject) {
    enum length_class limit =
        subject->roles->in_model || subject->via->in_model ? UNDER_10_MS : UNDER_1_MS;
    if (subject->account->activity != CALL_SLEEP && subject->account->length <= limit &&
        in_framework(subject))
        return dispatch(subject);
    return purpose_or(subject, CAUSE_HOST_WAIT);
}

/* Between two writes close together the host is preparing the output, and likewise for reads. */
static enum cause purpose_of_bounds(const struct account *account) {
    bool close = account->length <= UNDER_1_MS || (account->flags & ACCOUNT_PREPARES);
    return close ? cause_of_use(account->use) : CAUSE_UNKNOWN;
}

static bool decodes(const struct account *account) {
    return (account->flags & ACCOUNT_PREPARES) && account->use == USE_READ_DATA;
}

static struct subject with_stack(struct subject subject, uint32_t stack) {
    subject.stack = stack;
    subject.roles = stack_roles_of(subject.line_roles->roles, stack);
    return subject;
}

static struct share collection(const struct subject *subject) {
    struct subject caller = with_stack(
        *subject, subject->line_roles->roles->catalog->stacks.items[subject->stack].caller);
    struct share share = at_own_site(subject, CAUSE_GC);
    share.purpose = purpose_of(&caller);
    return share;
}

static struct share sampled_host_time(const struct subject *subject) {
    const struct account *account = subject->account;
    enum cause purpose = purpose_of(subject);
    if (purpose == CAUSE_GC)
        return collection(subject);
    if (!purpose && !subject->roles->importing &&
        (decodes(account) ||
         line_roles_same_function(subject->line_roles, subject->stack, account->next_stack)))
        purpose = purpose_of_bounds(account);
    if (!purpose && (account->flags & ACCOUNT_BEFORE_LOG) && !subject->roles->in_framework &&
        line_roles_leads_up_to(subject->line_roles, subject->stack, account->next_stack))
        purpose = CAUSE_LOGGING;
    if (purpose)
        return at_own_site(subject, purpose);
    /* Dispatching one operation does not take long: more than this is computing on the CPU. */
    enum length_class limit =
        subject->roles->optimizer      ? UNDER_100_MS
        : subject->roles->in_framework ? UNDER_10_MS
        : subject->roles->in_model || line_roles_line_launches(subject->line_roles, subject->stack)
            ? UNDER_1_MS
            : UNDER_100_US;
    /* Nor is anything dispatched from one read or write to the next, whoever's frames are above. */
    if (account->use != USE_NONE)
        limit = MIN(limit, UNDER_1_MS);
    return account->length <= limit ? dispatch(subject) : at_own_site(subject, CAUSE_HOST_COMPUTE);
}

static enum cause lasting_purpose(const struct subject *subject) {
    return subject->roles->purpose
               ? subject->roles->purpose
               : line_roles_function_purpose(subject->line_roles, subject->stack);
}

static struct share unsampled_host_time(const struct subject *subject) {
    const struct account *account = subject->account;
    struct subject before = with_stack(*subject, account->stack);
    struct subject after = with_stack(*subject, account->next_stack);
    enum cause purpose = purpose_of_bounds(account);
    if (!purpose && lasting_purpose(&before) == lasting_purpose(&after) &&
        (account->length <= UNDER_1_MS || account->stack != account->next_stack ||
         !(account->flags & ACCOUNT_SAMPLED)))
        purpose = lasting_purpose(&after);
    purpose =
        purpose ? purpose : thread_groups_purpose(subject->line_roles->groups, account->group);
    struct share share = {.cause = CAUSE_UNKNOWN};
    if (purpose)
        share = at_own_site(decodes(account) ? &before : &after, purpose);
    else if (account->length <= (subject->via->in_framework ? UNDER_10_MS : UNDER_1_MS))
        share = dispatch(after.roles->purpose ? subject : &after);
    else if (!(account->flags & ACCOUNT_SAMPLED))
        share = at_own_site(subject, CAUSE_HOST_COMPUTE);
    share.inferred = true;
    return share;
}

/* An operator that never launches computes on the CPU. One that does may first choose a kernel. */
static bool dispatches_in_long_gap(const struct subject *subject) {
    const struct stack_roles *own = subject->roles;
    uint8_t length = subject->account->length;
    if (own->optimizer || (own->in_framework && !own->in_operator))
        return length <= UNDER_100_MS;
    if (own->in_framework || own->in_backward)
        return length <= UNDER_10_MS;
    return own->in_operator &&
           length <= (line_roles_operator_launches(subject->line_roles, subject->stack)
                          ? UNDER_10_MS
                          : UNDER_1_MS);
}

/* An imported trace shows which operator or function ran, but not what it did. */
static struct share scoped_host_time(const struct subject *subject) {
    const struct account *account = subject->account;
    const struct stack_roles *own = subject->roles;
    enum cause purpose =
        own->purpose || own->in_operator ? own->purpose : purpose_of_bounds(account);
    if (purpose)
        return at_own_site(subject, purpose);
    bool dispatches = !(account->flags & ACCOUNT_IN_LONG_GAP) || dispatches_in_long_gap(subject);
    struct subject next = with_stack(*subject, account->next_stack);
    bool next_says_more = !own->site && !own->range && !own->in_operator && !subject->via->site &&
                          !next.roles->purpose;
    struct share share = dispatches ? dispatch(next_says_more ? &next : subject)
                                    : at_own_site(subject, CAUSE_HOST_COMPUTE);
    share.inferred = !own->in_operator && subject->stack == account->stack;
    return share;
}

/* On an idle GPU, only starting CUDA or loading kernels keeps a call this long. */
static bool loads_lazily(const struct account *account) {
    return (account->flags & ACCOUNT_IMPORTED) && account->length == LONGER;
}

static struct share classify(const struct line_roles *line_roles, const struct account *account,
                             uint32_t sample) {
    bool between = account->activity == ACTIVITY_BETWEEN_CALLS;
    struct subject subject = {line_roles, account, 0, NULL,
                              stack_roles_of(line_roles->roles, account->via)};
    subject = with_stack(subject, sample || between ? sample : account->stack);
    if (account->role == ROLE_OWN)
        return (struct share){.cause = CAUSE_PROFILER};
    if (account->flags & (ACCOUNT_OTHER_GPU | ACCOUNT_EXCHANGES))
        return at_own_site(&subject, CAUSE_PEER_WAIT);
    if (account->flags & ACCOUNT_HOLDS_LOCK)
        return purpose_or(&subject, CAUSE_HOST_WAIT);
    switch (account->activity) {
    case ACTIVITY_BETWEEN_CALLS:
        return sample ? sampled_host_time(&subject) : unsampled_host_time(&subject);
    case ACTIVITY_IN_SCOPE:
        return scoped_host_time(&subject);
    case ACTIVITY_COPY_IN_FLIGHT:
        return serving(&subject, CAUSE_TRANSFER);
    case ACTIVITY_LATENCY:
    case CALL_COPY:
        return copy(&subject);
    case CALL_SYNC:
        return serving(&subject, CAUSE_SYNC);
    case CALL_ALLOCATE:
        return at_own_site(&subject,
                           subject.roles->purpose ? subject.roles->purpose : CAUSE_ALLOCATION);
    case CALL_LOAD_MODULE:
        return at_own_site(&subject, CAUSE_COMPILE);
    case CALL_WAKE:
        return purpose_of(&subject) ? purpose_or(&subject, CAUSE_LAUNCH) : dispatch(&subject);
    case CALL_POLL:
    case CALL_SLEEP:
    case CALL_WAIT:
    case CALL_INTERPRETER_LOCK:
        return wait(&subject);
    default:
        if (call_is_cuda(account->activity))
            return loads_lazily(account) ? at_own_site(&subject, CAUSE_COMPILE)
                                         : dispatch(&subject);
        return call_uses_descriptor(account->activity) ? input_output(&subject)
                                                       : (struct share){.cause = CAUSE_UNKNOWN};
    }
}

struct pooled_sample {
    uint32_t pool;
    uint32_t stack;
    uint64_t count;
};

DEFINE_ORDER(compare_samples, struct pooled_sample,
             COMPARE(pair_key(a->pool, a->stack), pair_key(b->pool, b->stack)))

static uint64_t scale(uint64_t value, uint64_t part, uint64_t whole) {
    return (uint64_t)((unsigned __int128)value * part / whole);
}

/* Rounds the running total rather than each part, so that the parts add up. */
static void split(const struct line_roles *line_roles, const struct account *account,
                  struct charge charge, const struct pooled_sample *samples, size_t count,
                  share_list *shares) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += samples[i].count;
    struct amount given = {0};
    uint64_t seen = 0;
    for (size_t i = 0; i < count && total; i++) {
        seen += samples[i].count;
        struct amount due = {(int64_t)scale((uint64_t)charge.amount.ns, seen, total),
                             scale(charge.amount.count, seen, total),
                             scale(charge.amount.bytes, seen, total)};
        struct share share = classify(line_roles, account, samples[i].stack);
        share.account = charge.account;
        share.sample = samples[i].stack;
        share.amount =
            (struct amount){due.ns - given.ns, due.count - given.count, due.bytes - given.bytes};
        VEC_PUSH(shares, share);
        given = due;
    }
}

/* Moves a part of the training thread's CPU time to `host_wait`, for want of a core. */
static void move_crowding(const struct accounts *accounts, share_list *shares, double part) {
    if (part <= 0)
        return;
    share_list split = {0};
    VEC_EACH (share, shares) {
        const struct account *account = &accounts->list.items[share->account];
        bool computes = (share->cause == CAUSE_LAUNCH || share->cause == CAUSE_HOST_COMPUTE) &&
                        account->role == ROLE_IDLE && account->activity != ACTIVITY_LATENCY &&
                        !account->group;
        int64_t queued = computes ? (int64_t)((double)share->amount.ns * part) : 0;
        share->amount.ns -= queued;
        VEC_PUSH(&split, *share);
        if (queued)
            VEC_PUSH(&split, (struct share){.account = share->account,
                                            .amount = {.ns = queued},
                                            .cause = CAUSE_HOST_WAIT,
                                            .sample = share->sample,
                                            .lacks_core = true});
    }
    VEC_FREE(shares);
    *shares = split;
}

static enum phase_kind phase_of(const struct stack_role_table *roles,
                                const struct accounts *accounts, const struct share *share) {
    const struct account *account = &accounts->list.items[share->account];
    if (account->role != ROLE_IDLE)
        return account->phase;
    if (share->cause == CAUSE_CHECKPOINT || share->purpose == CAUSE_CHECKPOINT)
        return PHASE_CHECKPOINT;
    enum phase_kind phase =
        phase_of_stack(roles, accounts,
                       share->sample                                 ? share->sample
                       : account->activity == ACTIVITY_BETWEEN_CALLS ? 0
                                                                     : account->stack);
    phase = phase ? phase : phase_of_stack(roles, accounts, account->via);
    return phase ? phase : account->phase;
}

void classify_totals(const struct line_roles *line_roles, const struct accounts *accounts,
                     const totals *recorded, share_list *shares, double crowding) {
    AUTO_FREE totals unrecorded = {0};
    totals_copy(&unrecorded, recorded);
    totals_take_out_own(&unrecorded, accounts);
    const totals *amounts = &unrecorded;
    AUTO_FREE VEC(struct pooled_sample) samples = {0};
    for (size_t id = 0; id < amounts->count; id++) {
        const struct account *account = &accounts->list.items[id];
        if (account->role == ROLE_SAMPLE && amounts->items[id].count)
            VEC_PUSH(&samples, (struct pooled_sample){account->pool, account->stack,
                                                      amounts->items[id].count});
    }
    VEC_SORT(&samples, compare_samples);
    size_t next = 0;
    for (uint32_t id = 0; id < amounts->count; id++) {
        size_t first = next;
        while (next < samples.count && samples.items[next].pool == id)
            next++;
        const struct account *account = &accounts->list.items[id];
        struct charge charge = {id, amounts->items[id]};
        if (account->role == ROLE_SAMPLE || (!charge.amount.ns && !charge.amount.count))
            continue;
        if (next > first)
            split(line_roles, account, charge, samples.items + first, next - first, shares);
        else
            split(line_roles, account, charge, &(struct pooled_sample){id, 0, 1}, 1, shares);
    }
    move_crowding(accounts, shares, crowding);
    VEC_EACH (share, shares)
        share->phase = phase_of(line_roles->roles, accounts, share);
}

share_list classify_between(const struct line_roles *line_roles, const struct accounts *accounts,
                            const totals *earlier, const totals *later, double crowding) {
    AUTO_FREE totals amounts = {0};
    share_list shares = {0};
    totals_between(&amounts, earlier, later);
    classify_totals(line_roles, accounts, &amounts, &shares, crowding);
    return shares;
}
