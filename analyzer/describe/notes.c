#include "describe/notes.h"

#include "describe/ranks.h"
#include "store/file_format.h"
#include "text/language.h"
#include "util/text.h"

#include <inttypes.h>
#include <signal.h>

static char *input_text(const struct note *note) {
    if (note->ending.kind == ENDING_GROWING)
        return format_text(tr("%s is still being written; this covers the job so far."),
                           note->text);
    if (note->ending.offset < 0)
        return format_text(tr("%s is damaged; this covers the parts that could be read."),
                           note->text);
    if (note->ending.unwritten_ns)
        return format_text(tr("The last %s of the job could not be written to %s, as on a full "
                              "disk; this covers the part before that."),
                           duration_label((double)note->ending.unwritten_ns).text, note->text);
    const struct ending *ending = &note->ending;
    AUTO_FREE char *file =
        ending->part ? format_text("%.*s" PART_FILE, (int)(base_name(note->text) - note->text),
                                   note->text, ending->part)
                     : format_text("%s", note->text);
    return format_text(
        ending->kind == ENDING_PART_MISSING ? tr("%s is missing; this covers the parts before it.")
        : ending->kind == ENDING_CUT
            ? tr("%s is cut off after byte %" PRId64 "; this covers the part before that.")
            : tr("%s is damaged after byte %" PRId64 "; this covers the part before that."),
        file, ending->part ? ending->part_offset : ending->offset);
}

static char *blind_spot_text(const struct note *note) {
    static const char *const REASONS[UNSEEN_REASONS] = {
        [UNSEEN_OTHER_PROFILER] = TR_LATER("after another profiler took CUPTI over"),
        [UNSEEN_DISK_CAP] = TR_LATER("when the cap on disk use left no room for events"),
        [UNSEEN_DISK_FULL] = TR_LATER("when the disk was too full for events"),
        [UNSEEN_STOPPED] = TR_LATER("when the job was stopped")};
    struct label from = duration_label((double)note->from);
    struct label to = duration_label((double)note->to);
    if (note->error == 1)
        return format_text(tr("The GPU was not seen from %s to %s into the job, %s; that counts as "
                              "neither busy nor idle."),
                           from.text, to.text, tr(REASONS[note->number]));
    return format_text(tr("The GPU was not seen for %s in all between %s and %s into the job, %s; "
                          "that counts as neither busy nor idle."),
                       duration_label((double)note->length).text, from.text, to.text,
                       tr(REASONS[note->number]));
}

static char *tracing_text(const struct note *note) {
    switch (note->number) {
    case TRACING_NO_LIBRARY:
        return format_text(tr("No libcupti was found, so device times were not measured. Run 'pip "
                              "install nvidia-cuda-cupti' (for CUDA 12, nvidia-cuda-cupti-cu12), "
                              "and set GPUWHY_CUPTI to its path if it is still not found."));
    case TRACING_REFUSED:
        return format_text(
            tr("CUPTI would not start (error %d), so device times were not measured. If it is "
               "newer than the driver, 'pip install nvidia-cuda-cupti-cu12' gives an older one; "
               "set GPUWHY_CUPTI to its path."),
            note->error);
    case TRACING_OTHER_TOOL:
        return format_text(tr("Another profiler, or CUDA_INJECTION64_PATH, had the use of CUPTI, "
                              "so device times were not measured at any time in the run."));
    case TRACING_GAVE_WAY:
        return format_text(tr("The job started its own profiler, and gpuwhy gave CUPTI up to it. "
                              "Later device times can only be estimated."));
    case TRACING_UNKNOWN_VERSION:
        return format_text(tr("This version of CUPTI is not one that gpuwhy knows, so device times "
                              "were not measured. Use a newer gpuwhy."));
    default:
        return format_text(
            tr("The job called CUDA, but CUDA never started; is there a driver and a GPU?"));
    }
}

static struct label death_label(int signal) {
    if (signal < 0)
        return format_label("%s", tr("The job was killed or crashed"));
    bool is_crash = signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS ||
                    signal == SIGILL || signal == SIGFPE;
    return format_label(signal == SIGINT ? tr("The job was interrupted (Ctrl-C) and killed by %s")
                        : is_crash       ? tr("The job crashed with %s")
                                         : tr("The job was killed by %s"),
                        signal_label(signal).text);
}

static char *killed_text(const struct note *note) {
    return format_text(note->number ? tr("%s; its last moments on the GPU are missing.")
                                    : tr("%s."),
                       death_label(note->error).text);
}

static char *silence_text(const struct note *note) {
    struct label gpu = note->rank >= 0 ? format_label(tr("Rank %d's GPU"), note->rank)
                                       : format_label("%s", tr("The GPU"));
    struct label length = duration_label((double)note->from);
    if (note->site.function)
        return format_text(tr("%s had no work for the last %s, with its thread %s. No work ended "
                              "that pause, so it is not counted as idle; it may be a hang."),
                           gpu.text, length.text, place_label(note->site).text);
    return format_text(tr("%s had no work for the last %s. No work ended that pause, so it is not "
                          "counted as idle; it may be a hang."),
                       gpu.text, length.text);
}

static char *estimate_text(const struct note *note) {
    return format_text(
        "%s", note->number
                  ? tr("Device times are estimated from the launches and syncs that the hooks saw, "
                       "and from NVML's utilisation, which counts other processes' kernels too.")
                  : tr("Device times are estimated from the launches and syncs that the hooks saw, "
                       "with no NVML. The idle time is a lower bound, unless libraries launched "
                       "work past the hooks."));
}

static char *unused_note_text(const struct note *note) {
    static const char *const DOUBTS[] = {
        [UNUSED_NOT_SEEN_TO_START] =
            TR_LATER("No recorded process was seen to start CUDA. If one should have, 'gpuwhy "
                     "doctor' looks for what is in its way."),
        [UNUSED_CALLS_FAILED] = TR_LATER("The job called CUDA, but CUDA never started; 'gpuwhy "
                                         "doctor' looks for what is in its way."),
        [UNUSED_INJECTION_LOST] =
            TR_LATER("CUDA_INJECTION64_PATH was unset or named another library, so CUDA may have "
                     "started without gpuwhy's knowing."),
        [UNUSED_INJECTION_IGNORED] = TR_LATER("This driver ignores CUDA_INJECTION64_PATH, so CUDA "
                                              "may have started without gpuwhy's knowing."),
        [UNUSED_GPU_OPEN] =
            TR_LATER("A process had a GPU open, though gpuwhy never saw it start CUDA."),
        [UNUSED_UNRECORDED_CHILD] =
            TR_LATER("The job started a process without gpuwhy in its LD_PRELOAD. That one loaded "
                     "the driver, and may have used the GPU."),
        [UNUSED_OTHER_GPU] = TR_LATER("The job's framework is built for another maker's "
                                      "accelerator, which gpuwhy cannot see."),
        [UNUSED_HANDED_ON] =
            TR_LATER("The job ran a command such as ssh, srun, sudo or docker, whose work is not "
                     "in this recording. Put gpuwhy on the command that they run."),
        [UNUSED_OWN_FILES] = TR_LATER("The job ran in a container or sandbox that the checks "
                                      "cannot see into. Start gpuwhy inside it."),
    };
    if (note->number < COUNT_OF(DOUBTS))
        return format_text("%s", tr(DOUBTS[note->number]));
    return format_text(
        tr("The job did not run to its end, but it is unlikely to have used the GPU. %s 'gpuwhy "
           "doctor', in the job's environment, gives the details and the fix."),
        tr(note->text));
}

/* Those that need no figures. */
static const char *const PLAIN_NOTES[LAST_NOTE + 1] = {
    [NOTE_NO_LAST_FLUSH] = TR_LATER("A process ended without handing over its last device records, "
                                    "so its last moments on the GPU are missing."),
    [NOTE_WINDOWS] = TR_LATER("The GPU was traced in windows. Only whole steps inside them count."),
    [NOTE_SCALED_BY_TIME] =
        TR_LATER("Its launches could not be counted between windows, so brief pauses and other "
                 "phases there are scaled too. To measure them all, record with --trace-all."),
    [NOTE_OWN_COST_UNKNOWN] =
        TR_LATER("The job launches so often that tracing slows it. That cost was not measured, so "
                 "it is in these figures, mostly as time spent launching."),
    [NOTE_PART_FAILED] =
        TR_LATER("One of the job's processes failed or was killed, and the job went on."),
    [NOTE_BETWEEN_CELLS] =
        TR_LATER("Time between the notebook's cells counts as neither busy nor idle."),
    [NOTE_LEFT_RUNNING] = TR_LATER("A part of the job was still running when the recording ended."),
    [NOTE_SAMPLING_DENIED] = TR_LATER("The job's memory could not be read, so there are no "
                                      "samples; time between calls is inferred from the calls."),
    [NOTE_NO_LINES] =
        TR_LATER("The program has no debug information; build it with -g to get lines."),
    [NOTE_RANKS_FROM_ORDER] =
        TR_LATER("Traces that state no rank are numbered in the order of their files."),
    [NOTE_RANKS_REPEATED] = TR_LATER("Several traces state the same rank, and are listed apart. If "
                                     "they are of different jobs, report on each alone."),
    [NOTE_QUEUED] =
        TR_LATER("For part of the time, submitted work did not start; that counts as unexplained. "
                 "The GPU may have been running something that the trace lacks: a graph's kernels, "
                 "work queued before it began, or another process's."),
    [NOTE_CUT_AMONG_WORK] =
        TR_LATER("Device records are not stored in order of time, so some may be missing from the "
                 "middle of the run. The gaps that they may have filled count as unexplained."),
    [NOTE_ONE_STEP] = TR_LATER("There is only one step, timed from its first work on the GPU; what "
                               "came before that is not counted. Record three or more."),
    [NOTE_COLLECTIVES] =
        TR_LATER("Collective kernels count as busy, even while they only wait for other ranks."),
    [NOTE_WHOLE_GRAPHS] = TR_LATER("Each CUDA graph counts as busy from start to end; to see "
                                   "inside them, record with --cuda-graph-trace=node."),
};

char *note_text(const struct note *note) {
    switch (note->kind) {
    case NOTE_INPUT_ENDS:
        return input_text(note);
    case NOTE_INPUT_MISSING:
        return format_text(tr("A part of the job could not be read, and is left out: %s"),
                           note->text);
    case NOTE_EVENTS_MISSING:
        return format_text(tr("%s is missing beside %s, so this has only the totals."), EVENTS_FILE,
                           note->text);
    case NOTE_KILLED:
        return killed_text(note);
    case NOTE_FAILED:
        return format_text(tr("The job exited with status %d."), note->error);
    case NOTE_ESTIMATED:
        return estimate_text(note);
    case NOTE_NVML_ONLY:
        return format_text(
            tr("No launch reached the hooks. By NVML's estimate, which counts other processes' "
               "kernels too, the GPU was busy %" PRIu64 "%% of the time."),
            note->number);
    case NOTE_CUT_PAUSES:
        return format_text(
            tr("Pauses that run past the edges of windows are left out. With them the GPU is idle "
               "for %" PRIu64 "%% of the time or more; use longer windows to explain them."),
            note->number);
    case NOTE_SCALED:
        return format_text(
            tr("The GPU was traced in windows, to spare the job. Of its time, %s was "
               "measured and %s is scaled from that."),
            duration_label((double)note->length).text, duration_label((double)note->to).text);
    case NOTE_OWN_COST:
        return format_text(tr("Tracing added %s to a step of %s. These figures leave that out."),
                           duration_label((double)note->length).text,
                           duration_label((double)note->to).text);
    case NOTE_SILENCE:
        return silence_text(note);
    case NOTE_BLIND_SPOT:
        return blind_spot_text(note);
    case NOTE_DETAIL_DROPPED:
        return format_text(
            tr("To stay under the cap on disk use, the events of the first %s were dropped. Totals "
               "cover the whole run; evidence, predictions and timelines, the rest."),
            duration_label((double)note->from).text);
    case NOTE_SINCE:
        return format_text(tr("The first %s of the job are left out, as asked."),
                           duration_label((double)note->from).text);
    case NOTE_TRACING:
        return tracing_text(note);
    case NOTE_ORPHANS:
        return format_text(tr("Launches with no device record: %" PRIu64
                              ". The gaps in which they may have run count as unexplained."),
                           note->number);
    case NOTE_PYTHON:
        return format_text(
            "%s",
            note->number == PYTHON_FREE_THREADED
                ? tr("This free-threaded Python is not supported, so there are no Python lines.")
                : tr("This version of Python is not supported, so there are no Python lines."));
    case NOTE_NO_CUDA:
        return unused_note_text(note);
    case NOTE_RANK_WITHOUT_WORK:
        return format_text(tr("%s has no GPU activity, and is left out."), note->text);
    case NOTE_NO_DEVICE_RECORDS:
        return format_text(tr("The trace has no CUDA launches or device records: either the job "
                              "made none, or they were not captured. %s"),
                           tr(note->text));
    case NOTE_FORMAT_LIMIT:
        return format_text("%s", tr(note->text));
    case NOTE_ONLY_LAUNCHES:
        return format_text(tr("The trace has launches (%" PRIu64
                              ") but no kernel times. That happens when it is cut short, when "
                              "hardware counters were collected instead, or when CUPTI could not "
                              "trace the GPU. Record again, or use 'gpuwhy run -- COMMAND'."),
                           note->number);
    case NOTE_COMPLAINT:
        return format_text(tr("The profiler reported: %.300s"), note->text);
    default:
        return format_text("%s", tr(PLAIN_NOTES[note->kind]));
    }
}

sentences notes_of(const struct report *report, bool in_full) {
    sentences list = {0};
    VEC_EACH (note, &report->notes)
        if (in_full || note->kind != NOTE_FORMAT_LIMIT)
            VEC_PUSH(&list, note_text(note));
    sentences_append(&list, ranks_notes(report));
    return list;
}
