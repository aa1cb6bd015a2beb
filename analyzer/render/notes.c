#include "render/notes.h"

#include <inttypes.h>

static char *input_text(const struct note *note) {
    if (note->ending.kind == ENDING_GROWING)
        return format_text("%s is still being written; this covers the job so far.", note->text);
    return format_text("%s is %s after byte %" PRId64 "; this covers the part before that.",
                       note->text, note->ending.kind == ENDING_CUT ? "cut off" : "damaged",
                       note->ending.offset);
}

static char *tracing_text(const struct note *note) {
    switch (note->number) {
    case TRACING_NO_LIBRARY:
        return format_text("No libcupti was found, so there are no device times. Install it (pip "
                           "install nvidia-cuda-cupti, or nvidia-cuda-cupti-cu12) and set "
                           "GPUWHY_CUPTI to its path.");
    case TRACING_REFUSED:
        return format_text("CUPTI would not start (error %d), so there are no device times.",
                           note->error);
    case TRACING_OTHER_TOOL:
        return format_text("Another profiler, or CUDA_INJECTION64_PATH, had the use of CUPTI, so "
                           "there are no device times.");
    case TRACING_GAVE_WAY:
        return format_text("The job started its own profiler, and gpuwhy gave CUPTI up to it; this "
                           "covers the time before that.");
    default:
        return format_text("The job called CUDA, but CUDA never started; is there a driver and a "
                           "GPU?");
    }
}

char *note_text(const struct note *note) {
    switch (note->kind) {
    case NOTE_INPUT_ENDS:
        return input_text(note);
    case NOTE_INPUT_MISSING:
        return format_text("A part of the recording could not be read, and is left out.");
    case NOTE_KILLED:
        return format_text(
            "The job was killed or crashed; its last moments on the GPU are missing.");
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
        return format_text("No recorded process was seen to start CUDA.");
    case NOTE_NO_LINES:
        return format_text("The program has no debug information; build it with -g to get lines.");
    }
    return format_text("?");
}
