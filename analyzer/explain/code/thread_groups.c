#include "explain/code/thread_groups.h"

#define THREAD_GROUPS_MAX 512U
#define BUCKETS_MAX 1024
#define FIRST_BUCKET (16 * MILLISECOND)
#define HABITUAL 3U
#define ACTIVE_DIVISOR 100
/* No major fault is taken to last longer. */
#define FAULT_MAX (50.0 * MILLISECOND)

void group_usage_add(struct group_usage *total, const struct group_usage *spent, double share) {
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        total->of[i] += spent->of[i] * share;
    total->affinity |= spent->affinity;
    total->cores = MAX(total->cores, spent->cores);
}

static void widen_buckets(struct thread_groups *groups) {
    groups->bucket_ns *= 2;
    VEC_EACH (group, &groups->list) {
        for (size_t i = 1; i < group->buckets.count; i++) {
            struct group_usage spent = group->buckets.items[i];
            group->buckets.items[i] = (struct group_usage){0};
            group_usage_add(&group->buckets.items[i / 2], &spent, 1);
        }
        group->buckets.count = (group->buckets.count + 1) / 2;
    }
}

static double overlap(const struct thread_groups *groups, int64_t bucket, int64_t from,
                      int64_t to) {
    int64_t start = groups->origin + bucket * groups->bucket_ns;
    return (double)(MIN(to, start + groups->bucket_ns) - MAX(from, start));
}

static void spread(struct thread_groups *groups, uint16_t id, const struct group_usage *spent,
                   int64_t from, int64_t to) {
    if (!groups->bucket_ns) {
        const struct catalog *catalog = groups->timeline->catalog;
        groups->origin = MAX(catalog_job_start(catalog, from), catalog->history.detail_start);
        groups->bucket_ns = FIRST_BUCKET;
    }
    VEC_EXTEND(&groups->list, 1);
    from = MAX(from, groups->origin);
    to = MAX(to, from + 1);
    while ((to - groups->origin) / groups->bucket_ns >= BUCKETS_MAX)
        widen_buckets(groups);
    struct thread_group *group = &groups->list.items[id];
    int64_t last = (to - 1 - groups->origin) / groups->bucket_ns;
    VEC_EXTEND(&group->buckets, (size_t)last + 1);
    for (int64_t i = (from - groups->origin) / groups->bucket_ns; i <= last; i++)
        group_usage_add(&group->buckets.items[i], spent,
                        overlap(groups, i, from, to) / (double)(to - from));
}

struct group_usage thread_groups_bucket(const struct thread_groups *groups, uint16_t id,
                                        size_t bucket, int64_t from, int64_t to) {
    struct group_usage part = {0};
    if (id >= groups->list.count || bucket >= groups->list.items[id].buckets.count)
        return part;
    double share = overlap(groups, (int64_t)bucket, from, to) / (double)groups->bucket_ns;
    if (share > 0)
        group_usage_add(&part, &groups->list.items[id].buckets.items[bucket], share);
    /* A worker has its parent's affinity until it sets its own. */
    if (part.of[MEASURE_STARTING] > 0)
        part.affinity = part.cores = 0;
    return part;
}

struct group_usage thread_groups_usage(const struct thread_groups *groups, uint16_t id,
                                       int64_t from, int64_t to) {
    struct group_usage total = {0};
    for (size_t i = 0; id < groups->list.count && i < groups->list.items[id].buckets.count; i++) {
        struct group_usage spent = thread_groups_bucket(groups, id, i, from, to);
        group_usage_add(&total, &spent, 1);
    }
    return total;
}

void thread_groups_add(struct thread_groups *groups, const struct event *event) {
    if (event->type == EVENT_USAGE)
        VEC_PUSH(&groups->arrived, event->usage);
    if (event->type != EVENT_CAPACITY)
        return;
    const struct capacity *capacity = &event->capacity;
    double length = (double)(capacity->end - capacity->start);
    struct group_usage spent = {.of = {[MEASURE_ALIVE] = length,
                                       [MEASURE_SPARE] = (double)capacity->spare,
                                       [MEASURE_THROTTLED] = (double)capacity->throttled,
                                       [MEASURE_CORES] = length * capacity->cores,
                                       [MEASURE_QUOTA] = length * capacity->millicores / 1000}};
    spread(groups, 0, &spent, capacity->start, capacity->end);
}

/* A majority vote, since a new process runs other code on the way to its task. */
static void vote(const struct thread_groups *groups, struct member *member, uint32_t stack) {
    const struct stack_roles *roles = stack_roles_of(groups->roles, stack);
    if (!roles->is_python)
        return;
    if (!member->votes)
        member->task = roles->task;
    member->votes += member->task == roles->task ? member->votes < UINT32_MAX : -1U;
}

static void note_doings(const struct thread_groups *groups, struct member *member,
                        const struct call *call) {
    const struct stack_roles *roles = stack_roles_of(groups->roles, call->stack);
    bool is_jobs = roles->site || roles->stand_in ||
                   (call->kind == CALL_READ && call->bytes >= SAMPLE_BYTES_MIN);
    member->doings = MAX(member->doings, is_jobs ? DOES_JOBS_WORK : DOES_CALLS);
    member->launches |= call->kind == CALL_LAUNCH;
}

static void note_output(struct thread_groups *groups, const struct call *call) {
    const struct catalog *catalog = groups->timeline->catalog;
    if (call->kind != CALL_WRITE)
        return;
    uint32_t process = catalog->threads.items[call->thread].process;
    int64_t *first = &groups->first_outputs.items[process];
    /* Its start is among the events that were dropped. */
    if (catalog->processes.items[process].start < catalog->history.detail_start)
        *first = 1;
    else if (call->object && !(call->flags & CALL_STANDARD_STREAM))
        *first = *first ? MIN(*first, call->start) : call->start;
}

static uint16_t find_group(struct thread_groups *groups, uint32_t pid, uint32_t task,
                           bool are_processes, bool is_main) {
    uint64_t key = hash_words(pair_key(pid, task), 2U * are_processes + is_main);
    uint32_t id = map_get(&groups->index, key);
    if (!id && groups->list.count < THREAD_GROUPS_MAX) {
        id = (uint32_t)VEC_PUSH(&groups->list,
                                (struct thread_group){.pid = pid, .are_processes = are_processes});
        map_put(&groups->index, key, id);
    }
    return (uint16_t)id;
}

static void assign(struct thread_groups *groups, uint32_t thread, const uint32_t *main_threads) {
    const struct catalog *catalog = groups->timeline->catalog;
    uint32_t process_id = catalog->threads.items[thread].process;
    const struct process *process = &catalog->processes.items[process_id];
    struct member *member = &groups->members.items[thread];
    uint32_t main = main_threads[process_id];
    bool is_worker = !process->used_cuda;
    /* The driver and other libraries keep threads, whose rest would pass for a worker's waits. */
    bool is_librarys = process->python_support == PYTHON_SUPPORTED
                           ? !member->task
                           : member->doings < groups->members.items[main].doings;
    member->is_helper = thread != main && (is_worker || is_librarys);
    uint32_t lead = member->is_helper ? main : thread;
    member->group = find_group(groups, is_worker ? process->parent_pid : process->pid,
                               groups->members.items[lead].task, is_worker, lead == main);
}

static bool was_saving(const struct thread_groups *groups, const struct usage *usage) {
    const struct lane *lane = &groups->timeline->lanes.items[usage->thread];
    for (size_t i = lane_first_sample(lane, usage->start);
         i < lane->samples.count && lane->samples.items[i].time < usage->end; i++)
        if (stack_roles_of(groups->roles, lane->samples.items[i].stack)->purpose ==
            CAUSE_CHECKPOINT)
            return true;
    return false;
}

static void book_usage(struct thread_groups *groups, const struct usage *usage) {
    struct member *member = &groups->members.items[usage->thread];
    if (!member->group)
        return;
    member->counted_from = member->counted_until ? member->counted_from : usage->start;
    member->counted_until = MAX(member->counted_until, usage->end);
    struct group_usage spent = {0};
    spent.of[member->is_helper ? MEASURE_HELPERS_RUNNING : MEASURE_RUNNING] =
        (double)usage->running;
    spent.of[member->is_helper ? MEASURE_HELPERS_QUEUED : MEASURE_QUEUED] = (double)usage->queued;
    if (member->is_helper && usage->running >= (usage->end - usage->start) / ACTIVE_DIVISOR)
        spent.of[MEASURE_HELPERS_ACTIVE] = (double)(usage->end - usage->start);
    if (member->is_helper && (member->launches || member->votes))
        spent.of[MEASURE_ASSISTING] = (double)usage->running;
    if (!member->is_helper) {
        /* A file that is written through a mapping faults too. */
        uint32_t faults =
            usage->major_faults && was_saving(groups, usage) ? 0 : usage->major_faults;
        spent.of[MEASURE_ALIVE] = (double)(usage->end - usage->start);
        spent.of[MEASURE_FAULTS] = faults;
        double off_core = spent.of[MEASURE_ALIVE] - (double)usage->running - (double)usage->queued;
        spent.of[MEASURE_FAULTING] = MIN(faults * FAULT_MAX, MAX(off_core, 0));
        spent.of[MEASURE_IN_KERNEL] = (double)usage->in_kernel;
        spent.affinity = usage->affinity;
        spent.cores = usage->cores;
    }
    if (usage->mapped_target)
        groups->list.items[member->group].mapped_target = usage->mapped_target;
    spread(groups, member->group, &spent, usage->start, usage->end);
}

static void count_samples(struct thread_groups *groups, uint32_t thread) {
    struct member *member = &groups->members.items[thread];
    struct thread_group *group = &groups->list.items[member->group];
    const struct lane *lane = &groups->timeline->lanes.items[thread];
    if (!group->are_processes || member->is_helper)
        return;
    for (size_t i = lane_first_sample(lane, member->sampled_until); i < lane->samples.count; i++) {
        const struct sample *sample = &lane->samples.items[i];
        member->sampled_until = sample->time + 1;
        if (stack_roles_of(groups->roles, sample->stack)->loading != LOADING_IN_TRAINING_THREAD)
            continue;
        VEC_EXTEND(&group->loading_samples, (size_t)sample->stack + 1);
        group->loading_samples.items[sample->stack]++;
    }
}

void thread_groups_update(struct thread_groups *groups, const uint32_t *main_threads) {
    const struct catalog *catalog = groups->timeline->catalog;
    if (catalog_is_imported(catalog))
        return;
    VEC_EXTEND(&groups->list, 1);
    VEC_EXTEND(&groups->members, catalog->threads.count);
    VEC_EXTEND(&groups->first_outputs, catalog->processes.count);
    for (uint32_t thread = 1; thread < catalog->threads.count; thread++) {
        uint64_t identity =
            pair_key(catalog->threads.items[thread].process, catalog->threads.items[thread].tid);
        if (groups->members.items[thread].identity != identity)
            groups->members.items[thread] = (struct member){.identity = identity};
        const struct lane *lane = &groups->timeline->lanes.items[thread];
        VEC_EACH (sample, &lane->samples)
            vote(groups, &groups->members.items[thread], sample->stack);
        VEC_EACH (call, &lane->calls) {
            vote(groups, &groups->members.items[thread], call->stack);
            note_output(groups, call);
            note_doings(groups, &groups->members.items[thread], call);
        }
    }
    for (uint32_t thread = 1; thread < catalog->threads.count; thread++) {
        assign(groups, thread, main_threads);
        count_samples(groups, thread);
    }
    VEC_EACH (usage, &groups->arrived)
        book_usage(groups, usage);
    groups->arrived.count = 0;
}

/* MEASURE_COUNT for a call in which the thread is taken to be working. */
static enum measure measure_of(const struct thread_groups *groups, const struct call *call,
                               enum io_use use) {
    uint32_t target = groups->timeline->catalog->targets.items[call->target].kind;
    bool on_network = target == TARGET_SOCKET || call->kind == CALL_CONNECT ||
                      (call->kind == CALL_POLL && target != TARGET_PIPE);
    const struct stack_roles *roles = stack_roles_of(groups->roles, call->stack);
    bool is_output = roles->purpose == CAUSE_CHECKPOINT || roles->purpose == CAUSE_LOGGING ||
                     (!roles->purpose && (use == USE_WRITE_STATE || use == USE_WRITE_LOG));
    if (is_output && use != USE_NONE)
        return MEASURE_WRITING;
    if (use == USE_READ_DATA || (on_network && call->kind != CALL_WRITE && !roles->in_queue))
        return MEASURE_READING;
    if (call->kind == CALL_WAIT || on_network || target == TARGET_PIPE)
        return MEASURE_WAITING;
    return call->kind == CALL_SLEEP              ? MEASURE_SLEEPING
           : call->kind == CALL_INTERPRETER_LOCK ? MEASURE_LOCKED
                                                 : MEASURE_COUNT;
}

static void count_deeds(struct thread_groups *groups, struct thread_group *group,
                        const struct call *call, enum io_use use) {
    const struct stack_roles *roles = stack_roles_of(groups->roles, call->stack);
    group->launches += call->kind == CALL_LAUNCH;
    groups->launches += call->kind == CALL_LAUNCH;
    group->deliveries += call->work_kind == WORK_UPLOAD;
    group->relays |= roles->relays && !group->are_processes;
    group->in_library |= roles->wrapping_purpose == CAUSE_DATA_LOADING;
    if (roles->importing || (call->kind != CALL_READ && call->kind != CALL_WRITE))
        return;
    group->reads += use == USE_READ_DATA && call->bytes >= SAMPLE_BYTES_MIN ? call->count : 0;
    group->log_writes += use == USE_WRITE_LOG || roles->purpose == CAUSE_LOGGING;
    group->state_writes += use == USE_WRITE_STATE;
}

static void book_start(struct thread_groups *groups, const struct call *output) {
    const struct catalog *catalog = groups->timeline->catalog;
    int64_t start = catalog->processes.items[catalog->threads.items[output->thread].process].start;
    struct group_usage spent = {
        .of = {[MEASURE_STARTING] = (double)MAX(output->start - start, 0), [MEASURE_STARTS] = 1}};
    spread(groups, thread_group_of(groups, output->thread), &spent, start, output->start);
}

void thread_groups_retire(struct thread_groups *groups, uint32_t thread, const struct lane *lane,
                          size_t calls) {
    uint16_t id = thread_group_of(groups, thread);
    uint32_t process = groups->timeline->catalog->threads.items[thread].process;
    for (size_t i = 0; id && i < calls; i++) {
        const struct call *call = &lane->calls.items[i];
        enum io_use use = io_use_in_lane(groups->uses, lane, i);
        count_deeds(groups, &groups->list.items[id], call, use);
        if (groups->list.items[id].are_processes &&
            call->start == groups->first_outputs.items[process])
            book_start(groups, call);
        enum measure measure = measure_of(groups, call, use);
        if (measure == MEASURE_COUNT || groups->members.items[thread].is_helper)
            continue;
        struct group_usage spent = {0};
        spent.of[measure] = (double)(call->end - call->start);
        if (measure == MEASURE_READING && call->kind == CALL_READ)
            spent.of[MEASURE_BYTES_READ] = (double)call->bytes;
        spread(groups, id, &spent, call->start, call->end);
    }
}

uint16_t thread_group_of(const struct thread_groups *groups, uint32_t thread) {
    return thread < groups->members.count ? groups->members.items[thread].group : 0;
}

bool thread_groups_is_starting(const struct thread_groups *groups, uint32_t thread, int64_t time) {
    uint16_t id = thread_group_of(groups, thread);
    return id && groups->list.items[id].are_processes &&
           time < groups->first_outputs
                      .items[groups->timeline->catalog->threads.items[thread].process];
}

enum cause thread_groups_purpose(const struct thread_groups *groups, uint16_t id) {
    const struct thread_group *group = id ? &groups->list.items[id] : NULL;
    if (!group || group->launches * 4 >= groups->launches)
        return CAUSE_UNKNOWN;
    if (group->in_library || group->deliveries >= HABITUAL ||
        (group->reads >= HABITUAL && group->reads > 2 * group->log_writes && !group->state_writes))
        return CAUSE_DATA_LOADING;
    return group->state_writes             ? CAUSE_CHECKPOINT
           : group->log_writes >= HABITUAL ? CAUSE_LOGGING
                                           : CAUSE_UNKNOWN;
}

bool thread_groups_are_workers(const struct thread_groups *groups, uint16_t id) {
    return thread_groups_purpose(groups, id) == CAUSE_DATA_LOADING &&
           !groups->list.items[id].relays;
}

void thread_groups_free(struct thread_groups *groups) {
    VEC_EACH (group, &groups->list) {
        VEC_FREE(&group->buckets);
        VEC_FREE(&group->loading_samples);
    }
    VEC_FREE(&groups->list);
    map_free(&groups->index);
    VEC_FREE(&groups->members);
    VEC_FREE(&groups->first_outputs);
    VEC_FREE(&groups->arrived);
}
