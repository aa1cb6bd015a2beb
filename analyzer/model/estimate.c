#include "model/estimate.h"

/* NVML averages over 1/6 to 1 s. A chunk ends at a sync if one comes in time. */
#define CHUNK_MIN SECOND
#define CHUNK_MAX (2 * SECOND)
/* On an idle GPU a sync, or the read-back of a number, returns sooner than this. */
#define BLOCKED (25 * MICROSECOND)
#define UNHOOKED_WORK_MIN MILLISECOND
/* Pageable memory's usual rate. A copy counts only for as long as its caller waits. */
#define COPY_BYTES_PER_NS 10U
#define SMALL_BYTES 4096U
/* A wait this many times as long as the launches before it shows that the host ran far ahead. */
#define FAR_AHEAD 9
#define BISECTIONS 12
/* A brief wait after a long pause is more likely a cold cache or a lost core than a kernel that
 * happened to end just then. So a wait vouches for a pause up to this many times its own length. */
#define REACH_MAX 64
/* NVML's readings are blurred by about this much of a chunk. */
#define METER_SLACK 0.1

struct step {
    const struct call *call;
    uint8_t work_kind; /* 0 for a sync */
    bool fills;        /* the GPU was busy from its start to its deadline */
    bool is_queued;    /* so deep that the GPU never ran dry before the next drain */
    int64_t ready;
    int64_t deadline;
};

typedef VEC(struct step) step_list;

void estimates_update(struct timeline *timeline) {
    const struct catalog *catalog = timeline->catalog;
    if (timeline->definitions_seen == catalog->definitions_read + catalog->streams.count)
        return;
    timeline->definitions_seen = catalog->definitions_read + catalog->streams.count;
    VEC_EXTEND(&timeline->estimated_from, catalog->processes.count);
    for (uint32_t stream = 1; stream < catalog->streams.count; stream++) {
        uint32_t id = catalog->streams.items[stream].process;
        const struct process *process = &catalog->processes.items[id];
        int64_t *from = &timeline->estimated_from.items[id];
        if (*from || !process_ends_estimated(process))
            continue;
        *from =
            process_is_estimated(process) ? 1 : catalog_number(catalog, id, FACT_ESTIMATED_FROM);
        if (*from)
            VEC_PUSH(&timeline->estimates,
                     (struct estimate){.stream = stream, .done_until = *from});
    }
}

bool estimates_cover(const struct timeline *timeline, uint32_t process, int64_t time) {
    int64_t from =
        process < timeline->estimated_from.count ? timeline->estimated_from.items[process] : 0;
    return process_is_estimated(&timeline->catalog->processes.items[process]) ||
           (from && time >= from);
}

void estimates_add_reading(struct timeline *timeline, const struct utilization *reading) {
    estimates_update(timeline);
    VEC_EACH (estimate, &timeline->estimates) {
        if (timeline->catalog->streams.items[estimate->stream].device != reading->device ||
            (estimate->readings.count && reading->start < VEC_LAST(&estimate->readings)->end) ||
            estimate->metered_ns > END_OF_TIME)
            continue;
        VEC_PUSH(&estimate->readings, *reading);
        estimate->metered_ns += reading->end - reading->start;
        estimate->metered_busy_ns += (reading->end - reading->start) / 100 * reading->percent;
    }
}

/* -1 if the readings cover under half of the time. */
static double metered_share(const struct estimate *estimate, int64_t from, int64_t to) {
    double covered = 0;
    double busy = 0;
    for (size_t i = VEC_SEARCH(reading, &estimate->readings, reading->end > from);
         i < estimate->readings.count && estimate->readings.items[i].start < to; i++) {
        const struct utilization *reading = &estimate->readings.items[i];
        double overlap = (double)(MIN(reading->end, to) - MAX(reading->start, from));
        covered += overlap;
        busy += overlap * reading->percent / 100;
    }
    return covered > 0 && 2 * covered >= (double)(to - from) ? busy / covered : -1;
}

static uint8_t work_kind_of(const struct call *call) {
    if (call->kind == CALL_COPY)
        return call->work_kind ? call->work_kind : WORK_DEVICE_COPY;
    return call->kind == CALL_LAUNCH ? WORK_KERNEL : call->kind == CALL_MEMSET ? WORK_MEMSET : 0;
}

static int compare_steps(const void *left, const void *right) {
    return COMPARE(((const struct step *)left)->call->start,
                   ((const struct step *)right)->call->start);
}

static step_list gather(const struct timeline *timeline, const struct estimate *estimate,
                        int64_t until) {
    const struct catalog *catalog = timeline->catalog;
    uint32_t process = catalog->streams.items[estimate->stream].process;
    step_list steps = {0};
    for (uint32_t thread = 1; thread < timeline->lanes.count; thread++) {
        const struct lane *lane = &timeline->lanes.items[thread];
        if (catalog->threads.items[thread].process != process)
            continue;
        for (size_t i = lane_first_call(lane, estimate->done_until - 1); i < lane->calls.count;
             i++) {
            const struct call *call = &lane->calls.items[i];
            if (call->kind >= CALL_LAUNCH && call->kind <= CALL_SYNC &&
                !(call->flags & CALL_FAILED) && call->start >= estimate->done_until &&
                call->start < until &&
                !timeline_missed_process(timeline, process, call->start, call->end))
                VEC_PUSH(&steps, (struct step){.call = call, .work_kind = work_kind_of(call)});
        }
    }
    VEC_SORT(&steps, compare_steps);
    return steps;
}

static int64_t copy_time(const struct step *step) {
    const struct call *call = step->call;
    return is_transfer(step->work_kind)
               ? (int64_t)MIN(call->bytes / COPY_BYTES_PER_NS + MICROSECOND,
                              (uint64_t)(call->end - call->start))
               : 0;
}

static int64_t waiting_time(const struct step *step) {
    return step->call->end - step->call->start - copy_time(step);
}

/* Whether the queue is empty when the call returns. A blocking copy waits for the queue first. */
static bool drains(const struct step *step) {
    return !step->work_kind || (is_transfer(step->work_kind) && waiting_time(step) > BLOCKED);
}

/* Works back from each drain, since all before it had to be over by then. */
static void set_deadlines(struct step *steps, size_t count, int64_t end, int64_t reach) {
    int64_t deadline = end;
    struct step *waiter = NULL; /* that blocked, for work not yet found */
    for (struct step *step = steps + count; step-- > steps;) {
        if (drains(step)) {
            bool blocked = waiting_time(step) > BLOCKED;
            waiter = blocked ? step : NULL;
            deadline = blocked ? step->call->end : step->call->start;
        }
        step->ready = is_transfer(step->work_kind) ? step->call->start : step->call->end;
        step->deadline = deadline;
        deadline -= copy_time(step);
        if (!waiter)
            continue;
        /* With no kernel to wait for, it waited for a slow copy, or for work that no hook saw. */
        bool is_first = step == steps || drains(step - 1);
        if (step->work_kind && !is_transfer(step->work_kind)) {
            step->fills = (waiter->call->start - step->call->end) / reach <= waiting_time(waiter);
            waiter = NULL;
        } else if (is_first) {
            step->fills =
                step->call->bytes > SMALL_BYTES || waiting_time(waiter) > UNHOOKED_WORK_MIN;
            step->ready = step->call->start;
        }
    }
}

static void find_deep_queues(struct step *steps, size_t count) {
    struct step *first = steps;
    for (struct step *step = steps; step < steps + count; step++) {
        if (!drains(step))
            continue;
        bool is_deep = waiting_time(step) / FAR_AHEAD > step->call->start - first->call->start;
        for (; first <= step; first++)
            first->is_queued = is_deep;
    }
}

/* Returns the time in kernels, given their length. With a queue, adds the work to it. */
static int64_t lay_out(struct estimate *estimate, const struct step *steps, size_t count,
                       int64_t kernel_ns, struct device_queue *queue) {
    int64_t clock = estimate->busy_until;
    int64_t busy = 0;
    for (const struct step *step = steps; step < steps + count; step++) {
        if (!step->work_kind && !step->fills)
            continue;
        const struct call *call = step->call;
        bool is_unhooked =
            step->fills &&
            (!step->work_kind || (is_transfer(step->work_kind) && call->bytes <= SMALL_BYTES));
        uint8_t kind = is_unhooked ? WORK_KERNEL : step->work_kind;
        int64_t length = is_transfer(kind) ? copy_time(step)
                         : step->is_queued ? END_OF_TIME
                                           : kernel_ns;
        int64_t start = MAX(clock, MIN(step->ready, step->deadline));
        clock = MAX(start, step->fills ? step->deadline : MIN(start + length, step->deadline));
        busy += is_transfer(kind) ? 0 : clock - start;
        if (queue)
            VEC_PUSH(
                &queue->work,
                (struct work){.start = start,
                              .end = clock,
                              .size = is_transfer(kind) ? call->bytes : 0,
                              .stream = estimate->stream,
                              .name = call->name,
                              .kind = kind,
                              .flags = WORK_ESTIMATED | WORK_MEMORY_UNKNOWN,
                              .submission = {call->start, is_unhooked ? call->start : call->end,
                                             call->thread, call->stack}});
    }
    estimate->busy_until = queue ? clock : estimate->busy_until;
    return busy;
}

static int64_t fit_kernel_length(struct estimate *estimate, const struct step *steps, size_t count,
                                 int64_t busy) {
    int64_t high = 1;
    while (high < 2 * CHUNK_MAX && lay_out(estimate, steps, count, high, NULL) < busy)
        high *= 4;
    int64_t low = high / 4;
    for (int i = 0; i < BISECTIONS && high - low > 1; i++) {
        int64_t middle = low + (high - low) / 2;
        *(lay_out(estimate, steps, count, middle, NULL) < busy ? &low : &high) = middle;
    }
    return high;
}

/* Kernels that run back to back share their time evenly, or all their steps would seem to pass as
 * fast as the host launched them. None starts before its launch. */
static void even_out(struct work *work, size_t count) {
    int64_t end = work[count - 1].end;
    int64_t copying = 0;
    int64_t kernels = 0;
    for (size_t i = 0; i < count; i++) {
        copying += is_transfer(work[i].kind) ? work[i].end - work[i].start : 0;
        kernels += !is_transfer(work[i].kind);
    }
    int64_t clock = work->start;
    for (size_t i = 0; i < count; i++) {
        int64_t length = work[i].end - work[i].start;
        if (is_transfer(work[i].kind)) {
            copying -= length;
        } else {
            int64_t left = end - copying - clock;
            int64_t to_next = i + 1 < count ? work[i + 1].submission.start - clock : 0;
            length = MIN(MAX(left / MAX(kernels, 1), to_next), left);
            kernels--;
        }
        work[i].start = clock;
        work[i].end = clock += length;
    }
}

static void queue_chunk(struct estimate *estimate, struct step *steps, size_t count, int64_t end,
                        struct device_queue *queue) {
    int64_t start = steps->call->start;
    double share = metered_share(estimate, start, end);
    find_deep_queues(steps, count);
    /* Where the waits claim more work than NVML saw, only the longer ones are believed. */
    for (int64_t reach = REACH_MAX; reach; reach /= 4) {
        set_deadlines(steps, count, end, reach);
        if (share < 0 || (double)lay_out(estimate, steps, count, 0, NULL) <=
                             (share + METER_SLACK) * (double)(end - start))
            break;
    }
    int64_t most = lay_out(estimate, steps, count, END_OF_TIME, NULL);
    int64_t kernel_ns = END_OF_TIME;
    if (share < 0) {
        estimate->guessed_ns += most - lay_out(estimate, steps, count, 0, NULL);
    } else {
        int64_t busy = (int64_t)(share * (double)(end - start));
        estimate->unhooked_ns += busy - most;
        kernel_ns = busy < most ? fit_kernel_length(estimate, steps, count, busy) : kernel_ns;
    }
    size_t first = queue->work.count;
    lay_out(estimate, steps, count, kernel_ns, queue);
    for (size_t next = first + 1; next <= queue->work.count; next++) {
        if (next < queue->work.count &&
            queue->work.items[next].start == queue->work.items[next - 1].end)
            continue;
        even_out(queue->work.items + first, next - first);
        first = next;
    }
    estimate->covered_ns += end - start;
}

static void queue_work(struct timeline *timeline, struct estimate *estimate, int64_t until,
                       bool last) {
    step_list steps = gather(timeline, estimate, until);
    struct device_queue *queue =
        &timeline->queues.items[timeline->catalog->streams.items[estimate->stream].device];
    uint32_t process = timeline->catalog->streams.items[estimate->stream].process;
    size_t first = 0;
    for (size_t next = 1; next <= steps.count; next++) {
        const struct call *latest = steps.items[next - 1].call;
        bool is_final = next == steps.count;
        int64_t end = is_final ? MAX(latest->end, last ? 0 : until) : steps.items[next].call->start;
        /* NVML counts the work that went unseen too. */
        bool breaks = timeline_missed_process(timeline, process, latest->start, end);
        end = breaks ? MAX(MIN(latest->end, end), latest->start + 1) : end;
        int64_t length = end - steps.items[first].call->start;
        bool is_long = breaks || length >= (drains(&steps.items[next - 1]) ? CHUNK_MIN : CHUNK_MAX);
        if ((!is_long && !(is_final && last)) || (!is_final && end == latest->start))
            continue;
        queue_chunk(estimate, steps.items + first, next - first, end, queue);
        estimate->done_until = latest->start + 1;
        first = next;
    }
    int64_t needed_from = first < steps.count ? steps.items[first].call->start : until;
    timeline->estimated_until = MIN(timeline->estimated_until, needed_from);
    VEC_DROP_FIRST(&estimate->readings, VEC_SEARCH(reading, &estimate->readings,
                                                   reading->end > MAX(estimate->done_until,
                                                                      needed_from - 600 * SECOND)));
    VEC_FREE(&steps);
}

void estimates_queue_work(struct timeline *timeline, int64_t until, bool last) {
    timeline->estimated_until = END_OF_TIME;
    VEC_EACH (estimate, &timeline->estimates) {
        VEC_EXTEND(&timeline->queues, timeline->catalog->devices.count);
        queue_work(timeline, estimate, until, last);
    }
}
