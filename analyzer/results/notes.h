/* What limits a report. describe/notes.c has the words. */
#pragma once

#include "model/ending.h"
#include "results/site.h"

enum note_kind {
    NOTE_INPUT_ENDS,     /* `ending` and `text` say how and where */
    NOTE_INPUT_MISSING,  /* `text` is a part of the job that could not be read */
    NOTE_EVENTS_MISSING, /* `text` is the summary that was read instead */
    NOTE_KILLED, /* `error` is the signal, or -1; `number` is whether device records are missing */
    NOTE_FAILED, /* `error` is the exit status */
    NOTE_NO_LAST_FLUSH,
    NOTE_LEFT_RUNNING,
    NOTE_SINCE, /* `from` */
    NOTE_BETWEEN_CELLS,
    NOTE_TRACING,   /* `number` is a device_tracing, and `error` CUPTI's */
    NOTE_ESTIMATED, /* `number` is whether NVML was read */
    NOTE_NVML_ONLY, /* `number` is the percentage that it gave */
    NOTE_WINDOWS,
    NOTE_SCALED, /* `length` was measured, and `to` scaled from it */
    NOTE_SCALED_BY_TIME,
    NOTE_OWN_COST, /* `length` of each step, which took `to` without it */
    NOTE_OWN_COST_UNKNOWN,
    NOTE_CUT_PAUSES, /* `number` is the idle percentage with them */
    NOTE_SILENCE,    /* of device `rank`, for `from`, with its thread at `site` */
    NOTE_PART_FAILED,
    NOTE_BLIND_SPOT, /* `number` is an unseen_reason; `error` times, for `length` in all, `from` and
                        `to` */
    NOTE_DETAIL_DROPPED, /* before `from` */
    NOTE_ORPHANS,
    NOTE_PYTHON, /* `number` is a python_support */
    NOTE_SAMPLING_DENIED,
    NOTE_NO_CUDA,
    NOTE_NO_LINES,
    NOTE_RANKS_FROM_ORDER,
    NOTE_RANKS_REPEATED,
    NOTE_RANK_WITHOUT_WORK, /* `text` is its file */
    NOTE_NO_DEVICE_RECORDS, /* `text` is the advice, in English */
    NOTE_ONLY_LAUNCHES,     /* `number` is how many */
    NOTE_COMPLAINT,         /* `text` is the profiler's */
    NOTE_QUEUED,
    NOTE_CUT_AMONG_WORK,
    /* These bear on the findings rather than on the events. */
    NOTE_ONE_STEP,
    NOTE_COLLECTIVES,
    NOTE_WHOLE_GRAPHS,
    NOTE_FORMAT_LIMIT, /* `text` is the note, in English */
    FIRST_NOTE_ON_METHOD = NOTE_ONE_STEP,
    LAST_NOTE = NOTE_FORMAT_LIMIT,
};

struct note {
    enum note_kind kind;
    uint64_t number;
    int error;
    const char *text;
    struct ending ending;
    int64_t from; /* since the start of the job */
    int64_t to;
    int64_t length;
    int32_t rank;
    struct site site;
};
