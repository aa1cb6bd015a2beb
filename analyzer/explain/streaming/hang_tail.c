#include "explain/streaming/hang_tail.h"

#include "explain/ledger/classify.h"
#include "explain/ledger/tally.h"
#include "explain/measure/period_totals.h"

#include <sys/wait.h>

#define TAIL_MIN (2 * SECOND)
#define TAIL_STEPS_MIN 20
/* Of the longest pause that the job has come back from, and of the time that its queue could take.
 */
#define MARGIN 3
/* With no steps to go by, a job may simply be starting. */
#define TAIL_WITHOUT_STEPS_MIN (10 * SECOND)
#define UNKNOWN_WORK_MAX (60 * SECOND)
/* A watermark this far behind is held back by unfinished work. */
#define WATERMARK_LAG_MAX (1500 * MILLISECOND)
#define MOSTLY 0.8
/* A thread with less of its time in calls than this, and with samples, is running. */
#define IN_CALLS_SHARE 0.5

void tail_note_pending(struct tail *tail, const struct call *call) {
    uint32_t index = map_get(&tail->pending_index, call->thread);
    if (index)
        tail->pending.items[index - 1] = *call;
    else
        map_put(&tail->pending_index, call->thread, (uint32_t)VEC_PUSH(&tail->pending, *call) + 1);
}

static const struct call *pending_call(const struct tail *tail, const struct lane *lane,
                                       uint32_t thread) {
    uint32_t index = map_get(&tail->pending_index, thread);
    const struct call *call = index ? &tail->pending.items[index - 1] : NULL;
    return call && lane_call_before(lane, lane->calls.count)->end <= call->start ? call : NULL;
}

static int64_t time_in_tail(const struct tail *tail, const struct call *call) {
    return MAX(MIN(call->end, tail->end) - MAX(call->start, tail->seen_from), 0);
}

static uint64_t call_key(const struct call *call) {
    return hash_words(pair_key(call->stack, call->name), call->kind) | 1;
}

/* A thread may be stuck in a loop of calls with time-outs, so they are summed by place. */
static struct thread_place longest_call(const struct tail *tail, const struct lane *lane,
                                        const struct call *pending) {
    struct tally places = {0};
    for (size_t i = lane_first_call(lane, tail->start); i < lane->calls.count; i++)
        tally_add(&places, call_key(&lane->calls.items[i]),
                  time_in_tail(tail, &lane->calls.items[i]));
    if (pending)
        tally_add(&places, call_key(pending), time_in_tail(tail, pending));
    struct tally_entry longest = tally_largest(&places);
    const struct call *call = pending;
    for (size_t i = lane->calls.count; i-- && (!call || call_key(call) != longest.key);)
        call = &lane->calls.items[i];
    if (!call || longest.ns <= 0)
        return (struct thread_place){0};
    return (struct thread_place){.stack = call->stack,
                                 .name = call->name,
                                 .target = call->target,
                                 .kind = call->kind,
                                 .ns = longest.ns};
}

static uint32_t most_sampled(const struct tail *tail, const struct lane *lane) {
    struct tally stacks = {0};
    for (size_t i = lane_first_sample(lane, tail->start); i < lane->samples.count; i++)
        tally_add(&stacks, lane->samples.items[i].stack, 1);
    return (uint32_t)tally_largest(&stacks).key;
}

static void locate(struct tail *tail, const struct blame *blame, uint32_t thread) {
    const struct catalog *catalog = blame->timeline->catalog;
    const struct lane *lane = &blame->timeline->lanes.items[thread];
    uint32_t process = catalog->threads.items[thread].process;
    int64_t length = tail->end - tail->seen_from;
    int64_t ended = catalog->processes.items[process].end;
    if (ended && ended < tail->seen_from + length / 2)
        return;
    struct thread_place where = longest_call(tail, lane, pending_call(tail, lane, thread));
    uint32_t sampled = most_sampled(tail, lane);
    bool is_in_call = (double)where.ns >= IN_CALLS_SHARE * (double)length;
    bool matters = catalog->processes.items[process].used_cuda &&
                   (thread == tail->last_launcher || thread == blame->main_threads.items[process]);
    if (is_in_call)
        where.stack = where.stack ? where.stack : sampled;
    else if (sampled)
        where = (struct thread_place){.stack = sampled, .ns = length - where.ns};
    else if (matters)
        where = (struct thread_place){.stack = lane_call_before(lane, lane->calls.count)->stack,
                                      .is_last_seen = true,
                                      .ns = length - where.ns};
    else
        return;
    where.thread = thread;
    VEC_PUSH(&tail->threads, where);
}

/* A helper that lives on after the job is no part of its tail. */
static int64_t find_end(const struct tail *tail, const struct timeline *timeline,
                        int64_t watermark) {
    int64_t latest = MAX(timeline->latest, watermark);
    VEC_EACH (call, &tail->pending)
        latest = MAX(latest, call->end);
    int64_t end = 0;
    VEC_EACH (process, &timeline->catalog->processes)
        if (process->used_cuda)
            end = MAX(end, process->end ? process->end : latest);
    return end;
}

void tail_examine(struct tail *tail, const struct blame *blame, const shell_list *shells,
                  int64_t watermark) {
    const struct timeline *timeline = blame->timeline;
    const struct catalog *catalog = timeline->catalog;
    /* With neither CUPTI nor the hooks on its launches, a job's progress cannot be seen. */
    bool is_blind = false;
    int64_t began = 0;
    VEC_EACH (process, &catalog->processes) {
        is_blind |= process_ends_estimated(process) && !tail->has_hooked_launches;
        began = MAX(began, process->used_cuda ? process->start : 0);
    }
    VEC_EACH (digest, &catalog->history.digests)
        began = MAX(began, digest->is_cut ? catalog->history.detail_start : digest->end);
    tail->start =
        MAX(tail->start,
            catalog->history.digests.count ? began : MAX(began, catalog->history.detail_start));
    tail->start = MAX(tail->start, tail->has_hooked_launches ? 0 : tail->unseen_until);
    tail->seen_from = MAX(tail->start, catalog->history.detail_start);
    tail->end = find_end(tail, timeline, watermark);
    if (is_blind || catalog_is_imported(catalog) || tail->end - tail->start < TAIL_MIN)
        return;
    for (uint32_t thread = 1; thread < timeline->lanes.count; thread++) {
        locate(tail, blame, thread);
        VEC_EACH (call, &timeline->lanes.items[thread].calls)
            tail->unfinished_launches +=
                call->kind == CALL_LAUNCH && call->start > tail->last_submission;
    }
    /* The cell that last used the GPU has ended, and later ones need not use it. */
    if (!tail->unfinished_launches &&
        cells_rested(shells, ANY_SHELL, tail->last_submission, END_OF_TIME))
        tail->threads.count = 0;
}

/* The thread that drives the GPU: the main one of the process that launched last. */
static const struct thread_place *find_driver(const struct tail *tail, const struct blame *blame) {
    const struct catalog *catalog = blame->timeline->catalog;
    const struct thread_place *best = NULL;
    int best_merit = 0;
    VEC_EACH (where, &tail->threads) {
        uint32_t process = catalog->threads.items[where->thread].process;
        bool launched = where->thread == tail->last_launcher &&
                        !blame_is_frameless(blame, where->thread) && !where->is_last_seen;
        int merit = !catalog->processes.items[process].used_cuda                     ? 0
                    : launched                                                       ? 4
                    : where->thread != blame->main_threads.items[process]            ? 0
                    : process == catalog->threads.items[tail->last_launcher].process ? 3
                                                                                     : 2;
        best = merit > best_merit ? where : best;
        best_merit = MAX(best_merit, merit);
    }
    return best;
}

static bool is_long(const struct tail *tail, const struct hang *hang, bool is_blocked,
                    const struct device_report *device) {
    double length = (double)hang->ns;
    if (hang->gpu_has_work) {
        const struct amount *kernels =
            device && !device->is_estimated ? &device->whole.kernels : NULL;
        double queued = kernels && kernels->count
                            ? (double)kernels->ns / (double)kernels->count *
                                  (double)MIN(tail->unfinished_launches, QUEUE_DEPTH)
                            : (double)UNKNOWN_WORK_MAX / MARGIN;
        if (length < MARGIN * queued)
            return false;
    }
    if (!device || !device->has_steps)
        return is_blocked && hang->ns >= TAIL_WITHOUT_STEPS_MIN;
    int64_t pause =
        device->stall_count && device->stalls[0].start < tail->start ? device->stalls[0].ns : 0;
    return length >= TAIL_STEPS_MIN * (double)device->median_step_ns &&
           length >= MARGIN * (double)pause;
}

static struct stuck_thread describe(const struct blame *blame, const struct thread_place *where) {
    const struct catalog *catalog = blame->timeline->catalog;
    const struct thread *thread = &catalog->threads.items[where->thread];
    const struct process *process = &catalog->processes.items[thread->process];
    uint32_t innermost = catalog->stacks.items[where->stack].frame;
    return (struct stuck_thread){
        .rank = process->rank,
        .pid = process->pid,
        .tid = thread->tid,
        .name = catalog_text(catalog, thread->name),
        .call = catalog_text(catalog, where->name),
        .kind = where->kind,
        .target = catalog_text(catalog, catalog->targets.items[where->target].path),
        .site = summary_site(catalog, classify_site(blame->roles, where->stack)),
        .innermost = summary_site(catalog, innermost),
        .is_last_seen = where->is_last_seen,
        .ns = where->ns};
}

struct stuck_thread tail_locate(const struct tail *tail, const struct blame *blame, uint32_t thread,
                                int64_t from, int64_t to) {
    struct tail stretch = {.start = from,
                           .seen_from = from,
                           .end = to,
                           .pending = tail->pending,
                           .pending_index = tail->pending_index};
    if (thread)
        locate(&stretch, blame, thread);
    struct stuck_thread found =
        stretch.threads.count ? describe(blame, stretch.threads.items) : (struct stuck_thread){0};
    VEC_FREE(&stretch.threads);
    return found;
}

static bool ended_by_itself(const struct catalog *catalog, uint32_t process) {
    int status = catalog_exit_status(catalog, process);
    return status < 0 ? catalog->processes.items[process].ending == PROCESS_EXITED
                      : WIFEXITED(status);
}

static int64_t trusted_until(const struct process *process, int64_t watermark) {
    return process->traced_until ? process->traced_until : process->end ? process->end : watermark;
}

void tail_report(const struct tail *tail, const struct blame *blame, int64_t watermark,
                 struct report *report, size_t first_device) {
    const struct catalog *catalog = blame->timeline->catalog;
    const struct thread_place *driver = find_driver(tail, blame);
    if (!driver)
        return;
    uint32_t id = catalog->threads.items[driver->thread].process;
    const struct process *process = &catalog->processes.items[id];
    struct hang hang = {.ns = tail->end - tail->start, .is_going_on = !process->end};
    bool is_blocked =
        driver->kind && (double)driver->ns >= MOSTLY * (double)(tail->end - tail->seen_from);
    /* A job that ended by itself was doing something else, unless it gave up on a long wait. */
    if (ended_by_itself(catalog, id) && (catalog_exit_status(catalog, id) <= 0 || !is_blocked))
        return;
    int64_t trusted = trusted_until(process, watermark);
    hang.gpu_has_work = call_is_cuda(driver->kind) || trusted < tail->end - WATERMARK_LAG_MAX;
    const struct device_report *device = NULL;
    for (size_t i = first_device; i < report->devices.count; i++)
        if (!device || report->devices.items[i].whole.busy_ns > device->whole.busy_ns)
            device = &report->devices.items[i];
    if (!is_long(tail, &hang, is_blocked, device))
        return;
    hang.step_ns = device && device->has_steps ? device->median_step_ns : 0;
    VEC_PUSH(&hang.threads, describe(blame, driver));
    for (int has_line = 1; has_line >= 0; has_line--)
        VEC_EACH (where, &tail->threads)
            if (where != driver &&
                (stack_roles_of(blame->roles, where->stack)->site != 0) == has_line)
                VEC_PUSH(&hang.threads, describe(blame, where));
    VEC_PUSH(&report->hangs, hang);
}

void tail_note_silence(const struct tail *tail, const struct ledger *ledger, int64_t watermark,
                       const struct device_report *device, struct report *report) {
    const struct catalog *catalog = ledger->blame->timeline->catalog;
    int64_t until = trusted_until(&catalog->processes.items[ledger->process], watermark);
    int64_t length = until - ledger->booked_until;
    if (catalog_is_imported(catalog) || ended_by_itself(catalog, ledger->process) ||
        !device->has_steps || device->is_estimated || tail->unseen_until > ledger->booked_until ||
        ledger->is_blind || length < TAIL_MIN || length / TAIL_STEPS_MIN < device->median_step_ns ||
        cells_rested(ledger->shells, ANY_SHELL, ledger->last_submission, END_OF_TIME))
        return;
    uint32_t index = map_get(&tail->pending_index, ledger->last_thread);
    uint32_t stack = index && tail->pending.items[index - 1].end > until - TAIL_MIN
                         ? tail->pending.items[index - 1].stack
                         : 0;
    VEC_EACH (where, &tail->threads)
        stack = where->thread == ledger->last_thread && !where->is_last_seen ? where->stack : stack;
    report_note(report, (struct note){.kind = NOTE_SILENCE,
                                      .from = length,
                                      .rank = device->rank,
                                      .site = summary_site(
                                          catalog, classify_site(ledger->blame->roles, stack))});
}

void tail_free(struct tail *tail) {
    VEC_FREE(&tail->pending);
    map_free(&tail->pending_index);
    VEC_FREE(&tail->threads);
}
