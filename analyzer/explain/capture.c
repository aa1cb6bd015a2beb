#include "explain/capture.h"

static bool was_traced_throughout(const struct process *process) {
    return process->tracing == TRACING_ON || process->tracing == TRACING_FINISHED;
}

static void assess_cuda_process(struct report *report, const struct process *process) {
    report->traced |= was_traced_throughout(process) || process->tracing == TRACING_GAVE_WAY;
    if (!was_traced_throughout(process)) {
        report->may_have_missed_work = true;
        report_note(report, (struct note){.kind = NOTE_TRACING,
                                          .number = process->tracing,
                                          .error = process->tracing_error});
    }
    if (process->python_support > PYTHON_SUPPORTED)
        report_note(report, (struct note){.kind = NOTE_PYTHON, .number = process->python_support});
    if (process->sampling_denied)
        report_note(report, (struct note){.kind = NOTE_SAMPLING_DENIED});
}

/* Helpers are often killed in the normal course of things. The job's own processes are not. */
static void assess_ending(struct report *report, const struct process *process, bool is_root,
                          bool input_is_whole) {
    if (!is_root && !process->used_cuda)
        return;
    if (process->ending == PROCESS_RUNNING && input_is_whole) {
        report->incomplete = true;
        report_note(report, (struct note){.kind = NOTE_LEFT_RUNNING});
    } else if (process->ending == PROCESS_KILLED || process->traced_until) {
        report->incomplete = true;
        report_note(report, (struct note){.kind = NOTE_KILLED});
    }
}

bool capture_assess(struct report *report, const struct catalog *catalog, bool input_is_whole) {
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
            assess_cuda_process(report, process);
        assess_ending(report, process, process->pid == catalog->processes.items[1].pid,
                      input_is_whole);
    }
    if (titled && !report->title)
        report->title = catalog_text(catalog, titled->title);
    if (!used_cuda && input_is_whole)
        report_note(report, (struct note){.kind = NOTE_NO_CUDA});
    return traced_throughout;
}
