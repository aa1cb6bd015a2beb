#include "explain/measure/capture_quality.h"

#include <sys/wait.h>

#define LOOP_MIN SECOND
#define BRIEF_WINDOW (100 * MILLISECOND)
#define BRIEF_DIVISOR 10
#define LAYERS_MAX 2000U
#define LOADING_BUSY_MAX 0.05

#include "explain/measure/period_totals.h"
#include "explain/measure/verdict.h"
#include "frameworks/list.h"

static bool was_traced_throughout(const struct process *process) {
    return process->tracing == TRACING_ON || process->tracing == TRACING_FINISHED;
}

static void assess_cuda_process(struct report *report, const struct process *process,
                                bool has_work) {
    report->traced |= was_traced_throughout(process) || process->tracing == TRACING_GAVE_WAY;
    /* With no work at all, why CUDA never started is the report's main subject. */
    if (!was_traced_throughout(process) && (has_work || process->tracing != TRACING_NOT_STARTED))
        report_note(report, (struct note){.kind = NOTE_TRACING,
                                          .number = process->tracing,
                                          .error = process->tracing_error});
    if (process->python_support > PYTHON_SUPPORTED)
        report_note(report, (struct note){.kind = NOTE_PYTHON, .number = process->python_support});
    if (process->sampling_denied)
        report_note(report, (struct note){.kind = NOTE_SAMPLING_DENIED});
}

static struct job_ending ending_of(const struct process *process, int status, bool input_is_whole) {
    if (status >= 0 && WIFSIGNALED(status))
        return (struct job_ending){END_KILLED, WTERMSIG(status)};
    if (status >= 0)
        return (struct job_ending){WEXITSTATUS(status) ? END_FAILED : END_EXITED,
                                   WEXITSTATUS(status)};
    enum job_end how = process->ending == PROCESS_KILLED                      ? END_KILLED
                       : process->ending == PROCESS_EXITED                    ? END_EXITED
                       : process->ending == PROCESS_RUNNING && input_is_whole ? END_RUNNING
                                                                              : END_UNKNOWN;
    return (struct job_ending){how, -1};
}

/* The job got over a failure that came before a good run began, or that was a helper's. */
static int64_t recovered_until(const struct catalog *catalog) {
    int64_t time = 0;
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        const struct process *process = &catalog->processes.items[id];
        if (process->used_cuda && catalog_exit_status(catalog, id) == 0)
            time = MAX(time, process->pid == catalog->processes.items[1].pid ? END_OF_TIME
                                                                             : process->start);
    }
    return time;
}

/* When one process fails, a launcher kills the rest, so the first bad end is the job's. Helpers are
 * often killed in the normal course of things, and do not count. */
static void assess_ending(struct report *report, const struct catalog *catalog,
                          bool input_is_whole) {
    struct job_ending job = {END_UNKNOWN, -1};
    int64_t failed_at = END_OF_TIME;
    int64_t recovered = recovered_until(catalog);
    bool lacks_records = false;
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        const struct process *process = &catalog->processes.items[id];
        if (!process->used_cuda && process->pid != catalog->processes.items[1].pid)
            continue;
        struct job_ending own =
            ending_of(process, catalog_exit_status(catalog, id), input_is_whole);
        if (own.how >= END_FAILED && process->end < recovered) {
            report_note(report, (struct note){.kind = NOTE_PART_FAILED});
            own = (struct job_ending){END_UNKNOWN, -1};
        }
        if (own.how >= END_FAILED ? process->end < failed_at : own.how > job.how)
            job = own;
        failed_at = own.how >= END_FAILED ? MIN(failed_at, process->end) : failed_at;
        lacks_records |= process->traced_until != 0;
        report->incomplete |= own.how == END_KILLED || own.how == END_RUNNING || lacks_records;
        if (own.how == END_RUNNING)
            report_note(report, (struct note){.kind = NOTE_LEFT_RUNNING});
    }
    report->ended = job.how > report->ended.how || !report->ended.how ? job : report->ended;
    if (job.how == END_FAILED)
        report_note(report, (struct note){.kind = NOTE_FAILED, .error = job.number});
    if (job.how == END_KILLED)
        report_note(report, (struct note){
                                .kind = NOTE_KILLED, .number = lacks_records, .error = job.number});
    else if (lacks_records)
        report_note(report, (struct note){.kind = NOTE_NO_LAST_FLUSH});
}

/* Every rank is stopped or gives way at about the same time, so the note is on the first. */
static void add_blind_spots(struct report *report, const struct analysis *analysis,
                            enum unseen_reason reason) {
    const struct catalog *catalog = &analysis->catalog;
    int64_t origin = catalog_job_start(catalog, 0);
    struct note note = {.kind = NOTE_BLIND_SPOT, .number = reason};
    uint32_t noted = 0;
    VEC_EACH (unseen, &analysis->blind_spots) {
        if (unseen->reason != reason)
            continue;
        struct blind_spot spot = {
            MAX(unseen->start - origin, 0), MAX(unseen->end - origin, 0),
            unseen->process ? catalog->processes.items[unseen->process].rank : -1, reason};
        VEC_PUSH(&report->blind_spots, spot);
        if (note.error && unseen->process != noted)
            continue;
        noted = unseen->process;
        note.from = note.error++ ? note.from : spot.from;
        note.to = spot.to;
        note.length = MIN(note.length + (spot.to - spot.from), END_OF_TIME);
    }
    VEC_EACH (known, &report->notes)
        note.error = known->kind == note.kind && known->number == reason ? 0 : note.error;
    if (note.error)
        report_note(report, note);
}

static bool has_note(const struct report *report, enum note_kind kind) {
    VEC_EACH (note, &report->notes)
        if (note->kind == kind)
            return true;
    return false;
}

/* Devices differ little in these, so the first speaks for all. */
static void note_once(struct report *report, struct note note) {
    if (!has_note(report, note.kind))
        report_note(report, note);
}

static void assess_coverage(struct report *report, const struct analysis *analysis) {
    const struct catalog *catalog = &analysis->catalog;
    int64_t origin = catalog_job_start(catalog, 0);
    if (analysis->since > origin)
        report_note(report, (struct note){.kind = NOTE_SINCE, .from = analysis->since - origin});
    if (analysis->shells.count)
        report_note(report, (struct note){.kind = NOTE_BETWEEN_CELLS});
    if (analysis->has_windows && !has_note(report, NOTE_SCALED))
        report_note(report, (struct note){.kind = NOTE_WINDOWS});
    for (enum unseen_reason reason = 0; reason < UNSEEN_REASONS; reason++)
        add_blind_spots(report, analysis, reason);
    if (catalog->history.detail_start) {
        if (!report->detail_from)
            report_note(report, (struct note){.kind = NOTE_DETAIL_DROPPED,
                                              .from = catalog->history.detail_start - origin});
        report->detail_from =
            MAX(report->detail_from, MAX(catalog->history.detail_start - origin, 1));
    }
    VEC_EACH (estimate, &analysis->timeline.estimates) {
        if (estimate->covered_ns)
            report_note(report,
                        (struct note){.kind = NOTE_ESTIMATED, .number = estimate->metered_ns > 0});
        else if (estimate->metered_ns >= SECOND)
            report_note(report,
                        (struct note){.kind = NOTE_NVML_ONLY,
                                      .number = (uint64_t)(100 * (double)estimate->metered_busy_ns /
                                                               (double)estimate->metered_ns +
                                                           0.5)});
    }
}

void capture_assess_windows(struct report *report, const struct device_report *device) {
    double window = (double)report_period(device)->window_ns;
    double idle = (double)report_period(device)->idle_ns;
    double cut = report_cut_ns(device);
    double share = (idle + cut) / MAX(window + cut, 1);
    if (cut <= 0 || share - idle / MAX(window, 1) < FINDING_SHARE)
        return;
    report_note(report,
                (struct note){.kind = NOTE_CUT_PAUSES, .number = (uint64_t)(100 * share + 0.5)});
}

/* At the usual cost of a launch. */
static double likely_own_ns(const struct analysis *analysis, const struct steady_state *steady) {
    AUTO_FREE totals amounts = {0};
    totals_between(&amounts, &steady->at_start, &steady->at_end);
    double ns = 0;
    for (size_t id = 0; id < amounts.count; id++)
        ns += analysis->accounts.list.items[id].role == ROLE_OWN ? (double)amounts.items[id].ns : 0;
    return ns;
}

void capture_assess_cost(struct report *report, const struct device_report *device,
                         const struct analysis *analysis, const struct steady_state *steady) {
    const struct period_summary *whole = &device->whole;
    if (whole->scaled_ns)
        note_once(report, (struct note){.kind = NOTE_SCALED,
                                        .length = whole->window_ns - whole->scaled_ns,
                                        .to = whole->scaled_ns});
    if (whole->scaled_ns && analysis->ledgers.items[device->number].is_scaled_by_time)
        note_once(report, (struct note){.kind = NOTE_SCALED_BY_TIME});
    double least = OWN_SHARE_MIN * report_window_ns(device);
    if (device->has_steps && (double)device->steady.own_ns >= least)
        note_once(report, (struct note){.kind = NOTE_OWN_COST,
                                        .length = device->steady.own_ns / (int64_t)device->steps,
                                        .to = (int64_t)report_step_ns(device)});
    if (steady && !device->knows_own_cost && !device->doubt &&
        likely_own_ns(analysis, steady) >= FINDING_SHARE * report_window_ns(device))
        note_once(report, (struct note){.kind = NOTE_OWN_COST_UNKNOWN});
}

void capture_assess_estimate(struct device_report *device, const struct analysis *analysis,
                             const struct ledger *ledger) {
    double covered = 1;
    double guessed = 0;
    double unhooked = 0;
    VEC_EACH (estimate, &analysis->timeline.estimates) {
        if (analysis->catalog.streams.items[estimate->stream].device != ledger->device)
            continue;
        covered += (double)estimate->covered_ns;
        guessed += (double)estimate->guessed_ns;
        unhooked += (double)estimate->unhooked_ns;
    }
    const struct period_summary *period = report_period(device);
    double idle = (double)period->idle_ns / (double)MAX(period->window_ns, 1);
    if (idle >= STARVED_SHARE && unhooked / covered > MIN(idle / 2, idle - STARVED_SHARE))
        device->doubt = DOUBT_UNHOOKED_WORK;
    device->guessed_share =
        guessed / MAX(covered, ledger->has_measured_work ? (double)period->window_ns : 0);
    verdict_doubt_device(device);
}

/* Each turn uploads a few tensors and at most converts them, and nothing is read back. No step in a
 * framework has so few kernels, but one written by hand may. */
static bool loads_a_model(const struct analysis *analysis, uint32_t process,
                          const struct steady_state *steady) {
    if (!frameworks_load_models(catalog_versions(&analysis->catalog, process)))
        return false;
    struct period_summary loop = period_between(&analysis->line_roles, &analysis->accounts,
                                                &steady->at_start, &steady->at_end, 0);
    return steady->boundaries <= LAYERS_MAX && !loop.downloads.all.count &&
           loop.kernels.count <= 2 * loop.uploads.all.count &&
           loop.kernels.ns < LOADING_BUSY_MAX * (double)(steady->end - steady->start);
}

/* Moving a model to the GPU and copying it repeat too, layer by layer. */
enum doubt capture_doubt_training(const struct analysis *analysis, const struct ledger *ledger,
                                  const struct steady_state *steady) {
    if (ledger->steps.is_resumed || (steady && steady->anchor.basis >= BASIS_OPTIMIZER))
        return DOUBT_NONE;
    const struct process *process = &analysis->catalog.processes.items[ledger->process];
    int64_t window =
        steady ? steady->end - steady->start : ledger->booked_until - ledger->window_start;
    int64_t start_up = ledger->window_start - MAX(process->start, analysis->since);
    int status = catalog_exit_status(&analysis->catalog, ledger->process);
    bool has_failed = status > 0 || (status < 0 && process->ending == PROCESS_KILLED);
    bool is_brief = window < start_up && (!steady || window < LOOP_MIN);
    if (has_failed && (is_brief || (steady && loads_a_model(analysis, ledger->process, steady))))
        return DOUBT_ENDED_EARLY;
    bool is_tiny =
        window < WINDOW_MIN || (window < BRIEF_WINDOW && window < start_up / BRIEF_DIVISOR);
    return is_tiny ? DOUBT_TINY_WINDOW : DOUBT_NONE;
}

/* The hooks and NVML together show when the job was done with the GPU. After CUPTI
 * was given up, a device that no estimate covers stays out of sight until then. */
void capture_count_missed(struct device_report *device, const struct analysis *analysis,
                          const struct ledger *ledger, int64_t from) {
    const struct catalog *catalog = &analysis->catalog;
    const struct process *process = &catalog->processes.items[ledger->process];
    int64_t end = process->end ? process->end : analysis_latest(analysis);
    int64_t last_launch =
        analysis->last_hooked_launch && analysis->last_metered_work
            ? MIN(MAX(analysis->last_hooked_launch, analysis->last_metered_work), end)
            : end;
    int64_t gave_way_at = END_OF_TIME;
    VEC_EACH (spot, &analysis->blind_spots) {
        if (spot->reason == UNSEEN_STOPPED || (spot->process && spot->process != ledger->process))
            continue;
        bool is_profiler = spot->reason == UNSEEN_OTHER_PROFILER;
        gave_way_at = is_profiler ? MIN(gave_way_at, spot->start) : gave_way_at;
        if (!is_profiler || ledger->estimated_from)
            device->missed_ns += (double)MAX(
                MIN(spot->end, is_profiler ? last_launch : end) - MAX(spot->start, from), 0);
    }
    if (!ledger->estimated_from)
        device->missed_ns += (double)MAX(last_launch - MAX(gave_way_at, from), 0);
}

bool capture_assess(struct report *report, const struct analysis *analysis, bool input_is_whole) {
    const struct catalog *catalog = &analysis->catalog;
    const struct process *titled = NULL;
    bool used_cuda = false;
    bool traced_throughout = true;
    for (size_t id = 1; id < catalog->processes.count; id++) {
        const struct process *process = &catalog->processes.items[id];
        report->lost_events += process->lost_events;
        if (!titled || (!used_cuda && (process->used_cuda || process->pid == titled->pid)))
            titled = process;
        used_cuda |= process->used_cuda != 0;
        traced_throughout &= !process->used_cuda || was_traced_throughout(process);
        if (process->used_cuda)
            assess_cuda_process(report, process, analysis_has_work(analysis));
        if (process->tracing && !report->cupti_version)
            report->cupti_version =
                (uint32_t)catalog_number(catalog, (uint32_t)id, FACT_CUPTI_VERSION);
    }
    report->missed_processes +=
        (uint64_t)MIN(catalog_number(catalog, 0, FACT_MISSED_PROCESSES), INT32_MAX);
    assess_ending(report, catalog, input_is_whole);
    assess_coverage(report, analysis);
    if (titled && !report->title)
        report->title = catalog_text(catalog, titled->title);
    return traced_throughout;
}
