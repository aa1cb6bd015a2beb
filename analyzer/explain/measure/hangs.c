#include "explain/measure/hangs.h"

#include "explain/ledger/classify.h"

#include <sys/wait.h>

#define TAIL_STEPS_MIN 20

/* Of the longest pause that the job has come back from, and of the time its queue could take. */
#define MARGIN 3

/* With no steps to go by, a job may simply be starting. */
#define TAIL_WITHOUT_STEPS_MIN (10 * SECOND)

#define UNKNOWN_WORK_MAX (60 * SECOND)

/* A watermark this far behind is held back by unfinished work. */
#define WATERMARK_LAG_MAX (1500 * MILLISECOND)

#define MOSTLY 0.8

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
    VEC_PUSH(&hang.threads, tail_describe(blame, driver));
    for (int has_line = 1; has_line >= 0; has_line--)
        VEC_EACH (where, &tail->threads)
            if (where != driver &&
                (stack_roles_of(blame->roles, where->stack)->site != 0) == has_line)
                VEC_PUSH(&hang.threads, tail_describe(blame, where));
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
                                      .site = site_of_frame(
                                          catalog, classify_site(ledger->blame->roles, stack))});
}
