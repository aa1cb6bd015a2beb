#include "explain/code/thread_groups.h"

#define CREWS_MAX 512U
#define BUCKETS_MAX 1024
#define FIRST_BUCKET (16 * MILLISECOND)
#define HABITUAL 3U
#define ACTIVE_DIVISOR 100

static void add_effort(struct effort *total, const struct effort *effort, double share) {
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        total->of[i] += effort->of[i] * share;
    total->affinity |= effort->affinity;
    total->cores = MAX(total->cores, effort->cores);
}

static void widen_buckets(struct crews *crews) {
    crews->bucket_ns *= 2;
    VEC_EACH (crew, &crews->list) {
        for (size_t i = 1; i < crew->buckets.count; i++) {
            struct effort effort = crew->buckets.items[i];
            crew->buckets.items[i] = (struct effort){0};
            add_effort(&crew->buckets.items[i / 2], &effort, 1);
        }
        crew->buckets.count = (crew->buckets.count + 1) / 2;
    }
}

static double overlap(const struct crews *crews, int64_t bucket, int64_t from, int64_t to) {
    int64_t start = crews->origin + bucket * crews->bucket_ns;
    return (double)(MIN(to, start + crews->bucket_ns) - MAX(from, start));
}

static void spread(struct crews *crews, uint16_t id, const struct effort *effort, int64_t from,
                   int64_t to) {
    if (!crews->bucket_ns) {
        const struct catalog *catalog = crews->timeline->catalog;
        crews->origin = MAX(catalog_job_start(catalog, from), catalog->history.detail_start);
        crews->bucket_ns = FIRST_BUCKET;
    }
    VEC_EXTEND(&crews->list, 1);
    from = MAX(from, crews->origin);
    to = MAX(to, from + 1);
    while ((to - crews->origin) / crews->bucket_ns >= BUCKETS_MAX)
        widen_buckets(crews);
    struct crew *crew = &crews->list.items[id];
    int64_t last = (to - 1 - crews->origin) / crews->bucket_ns;
    VEC_EXTEND(&crew->buckets, (size_t)last + 1);
    for (int64_t i = (from - crews->origin) / crews->bucket_ns; i <= last; i++)
        add_effort(&crew->buckets.items[i], effort,
                   overlap(crews, i, from, to) / (double)(to - from));
}

struct effort crews_effort(const struct crews *crews, uint16_t id, int64_t from, int64_t to) {
    struct effort total = {0};
    for (size_t i = 0; id < crews->list.count && i < crews->list.items[id].buckets.count; i++) {
        double share = overlap(crews, (int64_t)i, from, to) / (double)crews->bucket_ns;
        struct effort effort = crews->list.items[id].buckets.items[i];
        /* A worker has its parent's affinity until it sets its own. */
        if (effort.of[MEASURE_STARTING] > 0)
            effort.affinity = effort.cores = 0;
        if (share > 0)
            add_effort(&total, &effort, share);
    }
    return total;
}

void crews_add(struct crews *crews, const struct event *event) {
    if (event->type == EVENT_USAGE)
        VEC_PUSH(&crews->arrived, event->usage);
    if (event->type != EVENT_CAPACITY)
        return;
    const struct capacity *capacity = &event->capacity;
    double length = (double)(capacity->end - capacity->start);
    struct effort effort = {.of = {[MEASURE_ALIVE] = length,
                                   [MEASURE_SPARE] = (double)capacity->spare,
                                   [MEASURE_THROTTLED] = (double)capacity->throttled,
                                   [MEASURE_CORES] = length * capacity->cores,
                                   [MEASURE_QUOTA] = length * capacity->millicores / 1000}};
    spread(crews, 0, &effort, capacity->start, capacity->end);
}

/* A majority vote, since a new process runs other code on the way to its duty. */
static void vote(const struct crews *crews, struct member *member, uint32_t stack) {
    const struct traits *traits = traits_of(crews->traits, stack);

    if (!traits->is_python)
        return;
    if (!member->votes)
        member->duty = traits->duty;
    member->votes += member->duty == traits->duty ? member->votes < UINT32_MAX : -1U;
}

static void note_output(struct crews *crews, const struct call *call) {
    const struct catalog *catalog = crews->timeline->catalog;
    if (call->kind != CALL_WRITE)
        return;
    uint32_t process = catalog->threads.items[call->thread].process;
    int64_t *first = &crews->first_outputs.items[process];
    /* Its start is among the events that were dropped. */
    if (catalog->processes.items[process].start < catalog->history.detail_start)
        *first = 1;
    else if (call->object && !(call->flags & CALL_STANDARD_STREAM))
        *first = *first ? MIN(*first, call->start) : call->start;
}

static uint16_t find_crew(struct crews *crews, uint32_t pid, uint32_t duty, bool are_processes,
                          bool is_main) {
    uint64_t key = hash_words(pair_key(pid, duty), 2U * are_processes + is_main);
    uint32_t id = map_get(&crews->index, key);
    if (!id && crews->list.count < CREWS_MAX) {
        id = (uint32_t)VEC_PUSH(&crews->list,
                                (struct crew){.pid = pid, .are_processes = are_processes});
        map_put(&crews->index, key, id);
    }
    return (uint16_t)id;
}

static void assign(struct crews *crews, uint32_t thread, const uint32_t *main_threads) {
    const struct catalog *catalog = crews->timeline->catalog;
    uint32_t process_id = catalog->threads.items[thread].process;
    const struct process *process = &catalog->processes.items[process_id];
    struct member *member = &crews->members.items[thread];
    uint32_t main = main_threads[process_id];
    bool is_worker = !process->used_cuda;
    member->is_helper =
        thread != main &&
        (is_worker || (process->python_support == PYTHON_SUPPORTED && !member->duty));
    uint32_t lead = member->is_helper ? main : thread;
    member->crew = find_crew(crews, is_worker ? process->parent_pid : process->pid,
                             crews->members.items[lead].duty, is_worker, lead == main);
}

static void book_usage(struct crews *crews, const struct usage *usage) {
    const struct member *member = &crews->members.items[usage->thread];
    if (!member->crew)
        return;
    struct effort effort = {0};
    effort.of[member->is_helper ? MEASURE_HELPERS_RUNNING : MEASURE_RUNNING] =
        (double)usage->running;
    effort.of[member->is_helper ? MEASURE_HELPERS_QUEUED : MEASURE_QUEUED] = (double)usage->queued;
    if (member->is_helper && usage->running >= (usage->end - usage->start) / ACTIVE_DIVISOR)
        effort.of[MEASURE_HELPERS_ACTIVE] = (double)(usage->end - usage->start);
    if (!member->is_helper) {
        effort.of[MEASURE_ALIVE] = (double)(usage->end - usage->start);
        effort.of[MEASURE_FAULTS] = usage->major_faults;
        effort.of[MEASURE_IN_KERNEL] = (double)usage->in_kernel;
        effort.affinity = usage->affinity;
        effort.cores = usage->cores;
    }
    if (usage->mapped_target)
        crews->list.items[member->crew].mapped_target = usage->mapped_target;
    spread(crews, member->crew, &effort, usage->start, usage->end);
}

void crews_update(struct crews *crews, const uint32_t *main_threads) {
    const struct catalog *catalog = crews->timeline->catalog;
    if (catalog_is_imported(catalog))
        return;
    VEC_EXTEND(&crews->list, 1);
    VEC_EXTEND(&crews->members, catalog->threads.count);
    VEC_EXTEND(&crews->first_outputs, catalog->processes.count);
    for (uint32_t thread = 1; thread < catalog->threads.count; thread++) {
        uint64_t identity =
            pair_key(catalog->threads.items[thread].process, catalog->threads.items[thread].tid);
        if (crews->members.items[thread].identity != identity)
            crews->members.items[thread] = (struct member){.identity = identity};
        const struct lane *lane = &crews->timeline->lanes.items[thread];
        VEC_EACH (sample, &lane->samples)
            vote(crews, &crews->members.items[thread], sample->stack);
        VEC_EACH (call, &lane->calls) {
            vote(crews, &crews->members.items[thread], call->stack);
            note_output(crews, call);
        }
    }
    for (uint32_t thread = 1; thread < catalog->threads.count; thread++)
        assign(crews, thread, main_threads);
    VEC_EACH (usage, &crews->arrived)
        book_usage(crews, usage);
    crews->arrived.count = 0;
}

/* MEASURE_COUNT for a call in which the thread is taken to be working. */
static enum measure measure_of(const struct crews *crews, const struct call *call,
                               enum io_use use) {
    uint32_t target = crews->timeline->catalog->targets.items[call->target].kind;
    bool on_network = target == TARGET_SOCKET || call->kind == CALL_CONNECT ||
                      (call->kind == CALL_POLL && target != TARGET_PIPE);
    const struct traits *traits = traits_of(crews->traits, call->stack);
    if (use == USE_READ_DATA || (on_network && call->kind != CALL_WRITE && !traits->in_queue))
        return MEASURE_READING;
    if (call->kind == CALL_WAIT || on_network || target == TARGET_PIPE)
        return MEASURE_WAITING;
    return call->kind == CALL_SLEEP              ? MEASURE_SLEEPING
           : call->kind == CALL_INTERPRETER_LOCK ? MEASURE_LOCKED
                                                 : MEASURE_COUNT;
}

static void count_deeds(struct crews *crews, struct crew *crew, const struct call *call,
                        enum io_use use) {
    const struct traits *traits = traits_of(crews->traits, call->stack);
    crew->launches += call->kind == CALL_LAUNCH;
    crews->launches += call->kind == CALL_LAUNCH;
    crew->deliveries += call->work_kind == WORK_UPLOAD;
    crew->relays |= traits->relays && !crew->are_processes;
    crew->in_library |= traits->wrapping_purpose == CAUSE_DATA_LOADING;
    if (traits->importing || (call->kind != CALL_READ && call->kind != CALL_WRITE))
        return;
    crew->reads += use == USE_READ_DATA && call->bytes >= SAMPLE_BYTES_MIN ? call->count : 0;
    crew->log_writes += use == USE_WRITE_LOG || traits->purpose == CAUSE_LOGGING;
    crew->state_writes += use == USE_WRITE_STATE;
}

static void book_start(struct crews *crews, const struct call *output) {
    const struct catalog *catalog = crews->timeline->catalog;
    int64_t start = catalog->processes.items[catalog->threads.items[output->thread].process].start;
    struct effort effort = {
        .of = {[MEASURE_STARTING] = (double)MAX(output->start - start, 0), [MEASURE_STARTS] = 1}};
    spread(crews, crews_of(crews, output->thread), &effort, start, output->start);
}

void crews_retire(struct crews *crews, uint32_t thread, const struct lane *lane, size_t calls) {
    uint16_t id = crews_of(crews, thread);
    uint32_t process = crews->timeline->catalog->threads.items[thread].process;
    for (size_t i = 0; id && i < calls; i++) {
        const struct call *call = &lane->calls.items[i];
        enum io_use use = io_use_in_lane(crews->uses, lane, i);
        count_deeds(crews, &crews->list.items[id], call, use);
        if (crews->list.items[id].are_processes &&
            call->start == crews->first_outputs.items[process])
            book_start(crews, call);
        enum measure measure = measure_of(crews, call, use);
        if (measure == MEASURE_COUNT || crews->members.items[thread].is_helper)
            continue;
        struct effort effort = {0};
        effort.of[measure] = (double)(call->end - call->start);
        spread(crews, id, &effort, call->start, call->end);
    }
}

uint16_t crews_of(const struct crews *crews, uint32_t thread) {
    return thread < crews->members.count ? crews->members.items[thread].crew : 0;
}

bool crews_is_starting(const struct crews *crews, uint32_t thread, int64_t time) {
    uint16_t id = crews_of(crews, thread);
    return id && crews->list.items[id].are_processes &&
           time <
               crews->first_outputs.items[crews->timeline->catalog->threads.items[thread].process];
}

enum cause crews_purpose(const struct crews *crews, uint16_t id) {
    const struct crew *crew = id ? &crews->list.items[id] : NULL;
    if (!crew || crew->launches * 4 >= crews->launches)
        return CAUSE_UNKNOWN;
    if (crew->in_library || crew->deliveries >= HABITUAL ||
        (crew->reads >= HABITUAL && crew->reads > 2 * crew->log_writes && !crew->state_writes))
        return CAUSE_DATA_LOADING;
    return crew->state_writes             ? CAUSE_CHECKPOINT
           : crew->log_writes >= HABITUAL ? CAUSE_LOGGING
                                          : CAUSE_UNKNOWN;
}

bool crews_are_workers(const struct crews *crews, uint16_t id) {
    return crews_purpose(crews, id) == CAUSE_DATA_LOADING && !crews->list.items[id].relays;
}

void crews_free(struct crews *crews) {
    VEC_EACH (crew, &crews->list)
        VEC_FREE(&crew->buckets);
    VEC_FREE(&crews->list);
    map_free(&crews->index);
    VEC_FREE(&crews->members);
    VEC_FREE(&crews->first_outputs);
    VEC_FREE(&crews->arrived);
}
