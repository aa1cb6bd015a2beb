/* What lies behind a device's idle time, cause by cause. */
#pragma once

#include "frameworks/libraries.h"
#include "model/figures.h"
#include "results/site.h"
#include "results/stack_times.h"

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

/* What a replay without one cause showed. */
struct removal {
    double step_ns; /* 0 without a sound replay */
    uint64_t syncs_dropped;
    uint64_t syncs_deciding; /* these two stayed, since the host needs their values */
    uint64_t syncs_needed;
    double deciding_per_step;
};

static inline bool removal_keeps_most_syncs(const struct removal *removal) {
    return removal->syncs_dropped < removal->syncs_deciding + removal->syncs_needed;
}

/* What lies behind one cause's idle time. */
struct cause_evidence {
    enum cause cause;
    int64_t ns;
    int64_t avoidable_ns; /* less copies that nothing waited for */
    struct site_time sites[TOP_SITES];
    struct site_time labels[TOP_SITES];
    struct stack_times stacks;
    struct site entry;
    /* From the source, of the largest site. */
    struct code_part users; /* its statement, and those that its result reaches */
    struct code_part
        watcher;      /* its function, if all that makes is only reported; and the reports */
    char program[32]; /* that it runs */
    enum loading loading;
    enum cause purpose; /* of most copies: logging, saving or unknown */
    enum library library;
    int64_t library_ns;
    struct drift drift;
    int64_t host_ns; /* that the host spent on it, whether or not the GPU was idle */
    struct site host_site;

    int64_t burst_ns;     /* the most in one gap, or in a run of them within one step */
    struct amount pauses; /* all such that are long, if they are not too many to keep */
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
    bool is_in_recent; /* the device's `recent` has the rest of the evidence */
    uint64_t syncs;
    int64_t download_ns;
    int64_t before_upload_ns;
    int64_t other_gpu_ns;    /* in a sync with another of the process's GPUs */
    int64_t after_upload_ns; /* in or after a sync that ends an upload */
    /* Host time that only the calls around it describe, and the pair that bounds the most. */
    int64_t inferred_ns;
    int64_t inferred_between_ns;
    struct site inferred_from;
    struct site inferred_to;

    /* For a finding. A speed-up is 0 if there is no prediction. */
    const struct diagnosis *diagnosis; /* NULL where the events were dropped */
    struct removal removal;
    unsigned covered_causes; /* a bit for each other that its fix mostly removes */
    bool is_negligible;      /* the GPU is busy, and the fix would buy next to nothing */
    double predicted_speedup;
    struct site exposing_sync; /* which could be dropped instead */
    double speedup_without_sync;
};

static inline bool is_mostly(const struct cause_evidence *idle, uint32_t facts) {
    return time_with(&idle->stacks, facts) * 2 > idle->ns;
}

static inline bool is_mostly_downloads(const struct cause_evidence *copies) {
    return copies->download_ns * 2 > copies->ns;
}

/* Of read-backs that the user's script cannot do without. */
#define CODE_MUST_READ_BACK (CODE_GIVES_ACTION | CODE_ENDS_LOOP | CODE_IN_LIBRARY)

/* Whether some read-backs matter, and outweigh all others that a script could drop. */
static inline bool leads_read_backs(const struct cause_evidence *syncs, int64_t ns) {
    return ns * 5 > syncs->ns &&
           ns * 2 > syncs->ns - time_with(&syncs->stacks, CODE_MUST_READ_BACK);
}

/* A line that blocks for long, but mostly while the GPU is working. */
struct blocking_line {
    struct site site;
    int64_t blocked_ns;
    int64_t idle_ns;
    bool is_launch;
};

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
