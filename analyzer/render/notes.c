#include "render/notes.h"

#include "render/units.h"
#include "render/unused.h"

#include <inttypes.h>
#include <signal.h>

static char *input_text(const struct note *note) {
    if (note->ending.kind == ENDING_GROWING)
        return format_text("%s is still being written; this covers the job so far.", note->text);
    if (note->ending.offset < 0)
        return format_text("%s is damaged; this covers the parts that could be read.", note->text);
    return format_text("%s is %s after byte %" PRId64 "; this covers the part before that.",
                       note->text, note->ending.kind == ENDING_CUT ? "cut off" : "damaged",
                       note->ending.offset);
}

static char *tracing_text(const struct note *note) {
    switch (note->number) {
    case TRACING_NO_LIBRARY:
        return format_text("No libcupti was found, so device times were not measured. Run 'pip "
                           "install nvidia-cuda-cupti' (for CUDA 12, nvidia-cuda-cupti-cu12), and "
                           "set GPUWHY_CUPTI to its path if it is still not found.");
    case TRACING_REFUSED:
        return format_text("CUPTI would not start (error %d), so device times were not measured. "
                           "If it is newer than the driver, 'pip install nvidia-cuda-cupti-cu12' "
                           "gives an older one; set GPUWHY_CUPTI to its path.",
                           note->error);
    case TRACING_OTHER_TOOL:
        return format_text("Another profiler, or CUDA_INJECTION64_PATH, had the use of CUPTI, so "
                           "device times were not measured at any time in the run.");
    case TRACING_GAVE_WAY:
        return format_text("The job started its own profiler, and gpuwhy gave CUPTI up to it; this "
                           "covers the time before that.");
    default:
        return format_text("The job called CUDA, but CUDA never started; is there a driver and a "
                           "GPU?");
    }
}

static char *killed_text(const struct note *note) {
    const char *loss = note->number ? "; its last moments on the GPU are missing" : "";
    if (note->error < 0)
        return format_text("The job was killed or crashed%s.", loss);
    return format_text("The job %s %s%s.",
                       note->error == SIGINT ? "was interrupted (Ctrl-C) and killed by"
                       : note->error == SIGSEGV || note->error == SIGABRT ||
                               note->error == SIGBUS || note->error == SIGILL ||
                               note->error == SIGFPE
                           ? "crashed with"
                           : "was killed by",
                       signal_label(note->error).text, loss);
}

static char *silence_text(const struct note *note) {
    char owner[32] = "The";
    if (note->rank >= 0)
        snprintf(owner, sizeof owner, "Rank %d's", note->rank);
    return format_text("%s GPU had no work for the last %s%s%s. No work ended that pause, so it is "
                       "not counted as idle; it may be a hang.",
                       owner, duration_label((double)note->from).text,
                       note->site.function ? ", with its thread " : "",
                       note->site.function ? place_label(note->site).text : "");
}

static char *estimate_text(const struct note *note) {
    return format_text(
        "Device times are estimated from the launches and syncs that the hooks saw, %s",
        note->number ? "and from NVML's utilisation, which counts other processes' kernels too."
                     : "with no NVML. The idle time is a lower bound, unless libraries launched "
                       "work past the hooks.");
}

char *note_text(const struct note *note) {
    switch (note->kind) {
    case NOTE_INPUT_ENDS:
        return input_text(note);
    case NOTE_INPUT_MISSING:
        return format_text("A part of the job could not be read, and is left out.");
    case NOTE_KILLED:
        return killed_text(note);
    case NOTE_NO_LAST_FLUSH:
        return format_text("A process ended without handing over its last device records, so its "
                           "last moments on the GPU are missing.");
    case NOTE_FAILED:
        return format_text("The job exited with status %d.", note->error);
    case NOTE_ESTIMATED:
        return estimate_text(note);
    case NOTE_NVML_ONLY:
        return format_text("No launch reached the hooks. By NVML's estimate, which counts other "
                           "processes' kernels too, the GPU was busy %" PRIu64 "%% of the time.",
                           note->number);
    case NOTE_WINDOWS:
        return format_text("The GPU was traced in windows. Only whole steps inside them count.");
    case NOTE_CUT_PAUSES:
        return format_text("Pauses that run past the edges of windows are left out. With them the "
                           "GPU is idle for %" PRIu64
                           "%% of the time or more; use longer windows to explain them.",
                           note->number);
    case NOTE_SILENCE:
        return silence_text(note);
    case NOTE_PART_FAILED:
        return format_text("One of the job's processes failed or was killed, and the job went on.");
    case NOTE_BLIND_SPOT:
        return format_text(
            "The GPU was not seen from %s to %s into the job, %s; that counts as neither busy nor "
            "idle.",
            duration_label((double)note->from).text, duration_label((double)note->to).text,
            note->number == UNSEEN_DISK_CAP ? "when the cap on disk use left no room for events"
                                            : "after another profiler took CUPTI over");
    case NOTE_DETAIL_DROPPED:
        return format_text(
            "To stay under the cap on disk use, the events of the first %s were dropped. Totals "
            "cover the whole run; evidence, predictions and timelines, the rest.",
            duration_label((double)note->from).text);
    case NOTE_LEFT_RUNNING:
        return format_text("A part of the job was still running when the recording ended.");
    case NOTE_TRACING:
        return tracing_text(note);
    case NOTE_ORPHANS:
        return format_text("Launches with no device record: %" PRIu64
                           ". The gaps in which they may have run count as unexplained.",
                           note->number);
    case NOTE_PYTHON:
        return format_text("This %s Python is not supported, so there are no Python lines.",
                           note->number == PYTHON_FREE_THREADED ? "free-threaded" : "version of");
    case NOTE_SAMPLING_DENIED:
        return format_text("The job's memory could not be read, so there are no samples; time "
                           "between calls is inferred from the calls.");
    case NOTE_NO_CUDA:
        return unused_note_text(note);
    case NOTE_NO_LINES:
        return format_text("The program has no debug information; build it with -g to get lines.");
    case NOTE_RANKS_FROM_ORDER:
        return format_text("Traces that state no rank are numbered in the order of their files.");
    case NOTE_RANKS_REPEATED:
        return format_text("Several traces state the same rank, and are listed apart. If they are "
                           "of different jobs, report on each alone.");
    case NOTE_RANK_WITHOUT_WORK:
        return format_text("%s has no GPU activity, and is left out.", note->text);
    case NOTE_NO_DEVICE_RECORDS:
        return format_text("The trace has no CUDA launches or device records: either the job made "
                           "none, or they were not captured. %s",
                           note->number == FORMAT_KINETO
                               ? "Give torch.profiler both ProfilerActivity.CPU and "
                                 "ProfilerActivity.CUDA, or use 'gpuwhy run -- COMMAND'."
                               : "Use 'nsys profile --trace=cuda,nvtx,osrt', with an Nsight "
                                 "Systems as new as the driver, or 'gpuwhy run -- COMMAND'.");
    case NOTE_ONLY_LAUNCHES:
        return format_text("The trace has launches (%" PRIu64
                           ") but no kernel times. That happens when it is cut short, when "
                           "hardware counters were collected instead, or when CUPTI could not "
                           "trace the GPU. Record again, or use 'gpuwhy run -- COMMAND'.",
                           note->number);
    case NOTE_COMPLAINT:
        return format_text("The profiler reported: %.300s", note->text);
    case NOTE_QUEUED:
        return format_text(
            "For part of the time, submitted work did not start; that counts as unexplained. The "
            "GPU may have been running something that the trace lacks: a graph's kernels, work "
            "queued before it began, or another process's.");
    case NOTE_CUT_AMONG_WORK:
        return format_text(
            "Device records are not stored in order of time, so some may be missing from the "
            "middle of the run. The gaps that they may have filled count as unexplained.");
    case NOTE_ONE_STEP:
        return format_text("There is only one step, timed from its first work on the GPU; what "
                           "came before that is not counted. Record three or more.");
    case NOTE_COLLECTIVES:
        return format_text(
            "Collective kernels count as busy, even while they only wait for other ranks.");
    case NOTE_WHOLE_GRAPHS:
        return format_text("Each CUDA graph counts as busy from start to end; to see inside them, "
                           "record with --cuda-graph-trace=node.");
    case NOTE_KINETO_LIMITS:
        return format_text(
            "A PyTorch trace does not show file I/O, logging or a loader's workers, and profiling "
            "slows each launch. 'gpuwhy run -- COMMAND' records those, with their lines.");
    case NOTE_KINETO_NO_STACKS:
        return format_text("This one has no Python stacks, so it names operators and ranges; "
                           "with_stack=True adds functions.");
    case NOTE_KINETO_FUNCTIONS:
        return format_text("Its stacks are of functions: a line is where one begins, or where it "
                           "was when profiling began.");
    case NOTE_NSYS_LIMITS:
        return format_text("An Nsight Systems export gives no Python lines or file names. 'gpuwhy "
                           "run -- COMMAND' records those.");
    case NOTE_NSYS_NO_RANGES:
        return format_text("This one has no NVTX ranges to name the host's work; add some, and "
                           "record with --trace=cuda,nvtx,osrt.");
    case NOTE_NSYS_NO_OS_CALLS:
        return format_text("It has no OS runtime calls, so I/O and waits look like CPU work; add "
                           "osrt to --trace.");
    }
    return format_text("?");
}
