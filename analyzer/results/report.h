/* All that the analysis concludes. Its texts belong to the catalogs that it was made from. */
#pragma once

#include "diagnose/setup/unused_gpu.h"
#include "explain/code/libraries.h"
#include "explain/ledger/accounts.h"
#include "explain/ledger/step_period.h"
#include "explain/measure/card_figures.h"
#include "explain/measure/chip_fill.h"
#include "explain/ranks/ranks.h"
#include "model/catalog.h"
#include "model/cause.h"
#include "model/ending.h"
#include "model/events.h"
#include "model/passed_over.h"
#include "results/site.h"

#define STARVED_SHARE 0.10
#define FINDING_SHARE 0.03
/* A part of a cause smaller than this is not worth a sentence. */
#define MENTION_SHARE 0.05

struct site_time {
    struct site site;
    int64_t ns;
    uint32_t frame;
};

/* A cause's idle time for each step, in the first and last quarter. All zeroes unless it grows. */
struct drift {
    int64_t first_ns;
    int64_t last_ns;
};

/* What lies behind one cause's idle time. */
struct evidence {
    int64_t ns;
    int64_t avoidable_ns; /* less copies that nothing waited for */
    struct site_time sites[TOP_SITES];
    struct site_time labels[TOP_SITES];
    struct site entry;
    enum loading loading;
    enum cause purpose; /* of most copies: logging, saving or unknown */
    enum library library;
    int64_t library_ns;
    struct drift drift;
    bool is_in_recent; /* the device's `recent` has the rest of the evidence */
    int64_t host_ns;   /* that the host spent on it, whether or not the GPU was idle */
    struct site host_site;

    int64_t restart_ns;
    int64_t lock_ns;    /* in other threads that held the interpreter lock */
    int64_t core_ns;    /* waiting for a core */
    int64_t stalled_ns; /* in single reads or writes of over 1 ms */
    int64_t cpu_ns;
    int64_t waiting_ns;
    int64_t socket_ns; /* a part of that */
    int64_t sleeping_ns;
    int64_t fsync_ns;
    struct amount io;       /* reads or writes */
    const char *place;      /* where most of that time went, or NULL */
    const char *filesystem; /* of that, or NULL */
    bool has_other_places;
    bool has_unnamed_files;
    uint64_t syncs;
    int64_t other_gpu_ns;    /* in a sync with another of the process's GPUs */
    int64_t after_upload_ns; /* in or after a sync that ends an upload */
    /* Host time that only the calls around it describe, and the pair that bounds the most. */
    int64_t inferred_ns;
    int64_t inferred_between_ns;
    struct site inferred_from;
    struct site inferred_to;

    /* For a finding. A speed-up is 0 if there is no prediction. */
    enum detail detail;
    enum remedy remedy;
    double predicted_speedup;
    bool is_negligible;        /* the GPU is busy, and the fix would buy next to nothing */
    struct site exposing_sync; /* which could be dropped instead */
    double speedup_without_sync;
};

/* What the loaders were doing while the GPU waited for them. */
struct upstream {
    int64_t ns;
    int64_t starting_ns;
    int64_t first_fetch_ns; /* a part of that */
    struct amount reading;
    const char *place; /* the folder in which most of that time went, or NULL */
    const char *filesystem;
    struct site_time hottest[TOP_SITES];
    enum library library;
    int64_t library_ns;
    uint16_t group; /* that it waited for longest */
    int64_t group_ns;
};

/* Numbers of cores, averaged over the period. All zeroes if the scheduler's counts are missing. */
struct cores {
    double permitted; /* by the job's cpuset */
    double free;      /* of those, what other programs left */
    double allowed;   /* by its threads' affinity */
    double quota;     /* 0 for none */
    double usable;    /* the least of those */
    double used;
    double runnable;
    double throttled_share;
    double step_cpu_ns; /* of one rank, with its workers */
    uint32_t ranks;     /* that share them */
};

/* Those who load, be they workers or the training thread. Times and counts are for each step. */
struct loader {
    bool is_measured;
    bool is_library;
    bool are_threads;
    double busy_ns; /* the sum of the next four */
    double cpu_ns;
    double queued_ns;
    double locked_ns;
    double blocked_ns;
    double storage_ns;     /* a part of the last */
    double reading_cpu_ns; /* and of the first: in reads that go to storage */
    double busy_share;     /* of the workers' time */
    double resting_ns;     /* if they work in bursts, as for validation: the time between those */
    double pool_cpu_ns;    /* their other threads' */
    double pool_queued_ns;
    double pool_threads; /* how many of those are at work, on average */
    double starts;
    double starting_ns;
    double restart_ns; /* the idle time that persistent workers would not have */
    double faults;
    const char *mapped_file;
    const char *mapped_filesystem;
    uint32_t allowed_cores;
    uint32_t first_core;
    uint32_t advised_workers; /* 0 if more would not help */
    struct cores cores;
};

/* Threads that mostly wait for the interpreter lock count as one, however many there are. */
static inline bool loader_is_lock_bound(const struct loader *loader) {
    return loader->are_threads && loader->locked_ns * 4 >= loader->busy_ns;
}

struct replay_summary {
    /* Of the whole window, or in a long run of the excerpts. */
    int64_t measured_ns;
    int64_t unchanged_ns;
    int64_t device_halved_ns;
    /* Of the period that findings are about. */
    double error;
    bool lacks_work;
    bool is_sound;
};

/* A line that blocks for long, but mostly while the GPU is working. */
struct blocking_line {
    struct site site;
    int64_t blocked_ns;
    int64_t idle_ns;
    bool is_launch;
};

/* Why idle time cannot be judged. */
enum doubt {
    DOUBT_NONE,
    /* With one of these, a device's figures say nothing. */
    DOUBT_ENDED_EARLY, /* the job failed before it trained */
    DOUBT_TINY_WINDOW,
    DOUBT_SHORT_WINDOW, /* beside the trace that it is in */
    DOUBT_MISSING_WORK,
    DOUBT_UNHOOKED_WORK, /* of an estimate */
    /* With one of these, they are only a bound. */
    DOUBT_GUESSED_WORK,
    DOUBT_CUT_PAUSES, /* by the edges of windows */
    DOUBT_UNSEEN_TIME,
    DOUBT_LOST_RECORDS,
    DOUBT_NO_STEPS,
    /* These are of the whole job. */
    DOUBT_NO_WORK,
    DOUBT_MISSED_PROCESSES,
    DOUBT_MISSING_RANKS,
    FIRST_DOUBT_ON_BOUNDS = DOUBT_GUESSED_WORK,
};

/* A gap far longer than a step, that work ended. */
struct stall {
    int64_t start;
    int64_t ns;
    enum cause cause;
    struct site site;
};

struct device_report {
    size_t input;    /* which of the report's it came from; each has its own clock */
    uint32_t number; /* in that input's catalog */
    int32_t rank;
    uint32_t index;
    const char *name;
    const char *uuid;
    const char *trace; /* the file, if it was imported */
    /* Of the process that gave it work, as NAME=value lines; empty where not recorded. */
    const char *environment;
    const char *versions;
    struct period_summary whole;
    bool has_steps;
    enum step_basis basis;
    uint64_t steps;
    uint64_t steps_seen; /* with the warm-up, and the last, which has no end */
    int64_t median_step_ns;
    const int64_t *step_durations; /* of the first steady steps, in order */
    size_t step_duration_count;
    uint32_t workers;         /* that load its data; 0 for none, or if that is not known */
    double all_fixes_speedup; /* 0 if there is no prediction */
    bool is_warm; /* start-up is not in the window, so even without steps that can be judged */
    enum doubt doubt;
    int64_t startup_ns;         /* from the start of the job */
    struct period_summary lead; /* in a warm trace: the part of the steps before the steady state */
    struct period_summary steady;
    struct period_summary teardown;
    /* Of the steady state, or without steps of the whole window. */
    struct evidence evidence[CAUSE_COUNT];
    struct upstream upstream;
    struct blocking_line blocking;
    struct loader loader;
    struct replay_summary replay;
    double crowding; /* the part of the training thread's CPU time spent waiting for a core */
    bool is_estimated;
    double guessed_share; /* of an estimate: taken for busy, with nothing to show it */
    double missed_ns;  /* in which the job went on, but a fault or a profiler kept it from sight */
    int64_t unseen_ns; /* between its first work and its last, and no part of the window */
    int64_t
        edge_ns; /* a part of that: idle time that was seen, and ran on past the end of a window */

    int64_t origin; /* the start of the job, on the clock of the next two */
    struct trend_point trend[TREND_POINTS_MAX];
    size_t trend_count;
    struct stall stalls[WORST_STALLS_MAX];
    size_t stall_count;

    struct card card;
    struct fill fill;
    struct exchange exchange;

    /* Where old events were dropped, the report on those that are kept. It is owned. */
    struct device_report *recent;
};

struct stuck_thread {
    int32_t rank;
    uint32_t pid;
    uint32_t tid;
    const char *name;
    const char *call; /* empty if it has no name */
    uint8_t kind;     /* of the call; 0 outside any */
    const char *target;
    struct site site;
    struct site innermost;
    bool is_last_seen; /* it is in no recorded call and has no samples; the site is of its last call
                        */
    int64_t ns;
};

/* A long time with no progress, at the end of one host's recording. */
struct hang {
    int64_t ns;
    int64_t step_ns; /* 0 without steps */
    bool is_going_on;
    bool gpu_has_work;
    VEC(struct stuck_thread) threads; /* the one that drives the GPU first */
};

/* A file or folder that the report was made from. It owns the name. */
struct origin {
    char *name;
    int64_t recorded; /* by the wall clock; 0 if that is not known */
};

/* One of several processes, or sets of ranks, that followed each other in a recording. */
struct run {
    const char *title;
    int64_t from; /* since the start of the job */
    double idle_share;
    double least_idle_share; /* that there is evidence for; 0 for a minor run */
    bool is_judged;
};

/* A stretch that the device times leave out. Times are from the start of the job. */
struct blind_spot {
    int64_t from;
    int64_t to;
    int32_t rank;
    enum unseen_reason reason;
};

/* How the job ended. The later ways say more, and stand for the job if its hosts differ. */
enum job_end { END_UNKNOWN, END_EXITED, END_RUNNING, END_FAILED, END_KILLED };

struct job_ending {
    enum job_end how;
    int number; /* the exit status, or the signal; -1 if it is not known */
};

struct finding {
    size_t device;
    enum cause cause;
    int64_t idle_ns;
    double predicted_speedup; /* 0 if there is no prediction */
    int64_t waiting_ns;       /* a part of `idle_ns`: the other ranks', for this one */
};

/* Whether it is about ranks that come late for no idle cause. */
static inline bool finding_is_only_lateness(const struct finding *finding) {
    return finding->cause == CAUSE_PEER_WAIT && finding->waiting_ns;
}

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_STARVED, VERDICT_BUSY, VERDICT_UNUSED };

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
    NOTE_NO_DEVICE_RECORDS, /* `number` is an input_format */
    NOTE_ONLY_LAUNCHES,     /* `number` is how many */
    NOTE_COMPLAINT,         /* `text` is the profiler's */
    NOTE_QUEUED,
    NOTE_CUT_AMONG_WORK,
    /* These bear on the findings rather than on the events. */
    NOTE_ONE_STEP,
    NOTE_COLLECTIVES,
    NOTE_WHOLE_GRAPHS,
    NOTE_KINETO_LIMITS,
    NOTE_KINETO_NO_STACKS,
    NOTE_KINETO_FUNCTIONS,
    NOTE_NSYS_LIMITS,
    NOTE_NSYS_NO_RANGES,
    NOTE_NSYS_NO_OS_CALLS,
    FIRST_NOTE_ON_METHOD = NOTE_ONE_STEP,
    LAST_NOTE = NOTE_NSYS_NO_OS_CALLS,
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

struct report {
    const char *title;
    VEC(struct origin) origins;
    const struct passed_over *passed_over; /* newest first */
    size_t passed_over_count;
    VEC(struct run) runs; /* empty if there was only one */
    size_t run;           /* the one that the rest is about */

    enum verdict verdict;
    enum doubt doubt; /* why that is inconclusive */
    uint64_t missed_processes;
    uint32_t cupti_version; /* 0 if it is not known */
    bool simulated;
    bool imported; /* all of it */
    bool incomplete;
    bool traced;    /* some process had its device times recorded */
    bool estimated; /* some device's times are */
    struct job_ending ended;
    int64_t detail_from; /* since the start of the job; 0 if no events were dropped */
    size_t inputs;
    size_t summaries; /* the inputs of which only a summary was read */
    uint64_t events;
    uint64_t lost_events;
    VEC(struct device_report) devices;
    VEC(struct finding) findings;
    VEC(struct hang) hangs;
    struct unused unused;
    struct placement placement;
    struct ranks ranks;
    VEC(struct blind_spot) blind_spots;
    VEC(struct note) notes;
};

/* Adds a note, unless it has one that says the same. */
void report_note(struct report *report, struct note note);

/* Decides the findings and the verdict, once every device has been added. */
void report_conclude(struct report *report);

/* The steady state, or without steps the whole window. */
const struct period_summary *report_period(const struct device_report *device);

/* The report that holds the evidence on a cause: the device's own, or that on its kept events. */
const struct device_report *report_detail_on(const struct device_report *device, enum cause cause);

/* The length of that period; never 0. */
double report_window_ns(const struct device_report *device);

/* Its steps, or 1 without any, and their mean length. */
double report_steps(const struct device_report *device);
double report_step_ns(const struct device_report *device);

/* The part of its idle time in which work may have run that is not on record. */
int64_t report_unseen_ns(const struct device_report *device);

/* About how much idle time the edges of windows cut off. As much is lost where they open as where
 * they close. */
double report_cut_ns(const struct device_report *device);

/* Whether enough of its busy time is in collectives, which may only be waiting, to matter. */
bool report_has_collectives(const struct device_report *device);

/* Whether that period is free of start-up. */
bool report_is_steady(const struct device_report *device);

static inline bool report_is_too_brief(const struct device_report *device) {
    return device->doubt == DOUBT_ENDED_EARLY || device->doubt == DOUBT_TINY_WINDOW;
}

/* Whether it is also free of doubt, and so can have findings. */
bool report_can_judge(const struct device_report *device);

/* Whether a cause is large enough, and sure enough, to be a finding. */
bool report_is_finding(const struct device_report *device, enum cause cause);

/* The rank to fix, or -1. One that waits for others is not it. */
int32_t report_rank_to_fix(const struct report *report, const struct finding *finding);

void report_free(struct report *report);
