/* All that the analysis concludes. Its texts belong to the catalogs that it was made from. */
#pragma once

#include "model/events.h"
#include "model/passed_over.h"
#include "results/device.h"
#include "results/hang.h"
#include "results/notes.h"
#include "results/placement.h"
#include "results/unused.h"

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

/* A cause of one device's idle time, or a whole phase, that is worth a finding. */
struct bottleneck {
    size_t device;
    enum cause cause;
    int64_t idle_ns;
    double predicted_speedup;         /* 0 if there is no prediction */
    int64_t waiting_ns;               /* a part of `idle_ns`: the other ranks', for this one */
    const struct device_report *part; /* the phase's report, if the device's loop has several */
    const struct diagnosis *of_phase; /* for the whole of that */
    unsigned factor;                  /* by which to make it rarer; or 0 */
    unsigned merged_causes;           /* a bit for each other that the same fix removes */
    bool has_twin;                    /* in evaluation, which it removes too */
    double rarer_speedup;             /* of evaluating less often instead; or 0 */
    double weight;                    /* of its gain, in the order of findings */
    double gain;                      /* the part of the run that it may be expected to save */
};

/* Whether it is about ranks that come late for no idle cause. */
static inline bool bottleneck_is_only_lateness(const struct bottleneck *finding) {
    return finding->cause == CAUSE_PEER_WAIT && finding->waiting_ns;
}

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_STARVED, VERDICT_BUSY, VERDICT_UNUSED };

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
    VEC(struct bottleneck) bottlenecks; /* the greatest gain first */
    struct bottleneck explanation;      /* of the verdict, even if its fix buys little; or zeroes */
    VEC(struct hang) hangs;
    struct unused unused;
    struct placement placement;
    struct ranks ranks;
    VEC(struct blind_spot) blind_spots;
    VEC(struct note) notes;
};

/* The report that holds its evidence. */
static inline const struct device_report *bottleneck_source(const struct report *report,
                                                            const struct bottleneck *bottleneck) {
    return bottleneck->part ? bottleneck->part : &report->devices.items[bottleneck->device];
}

/* Adds a note, unless it has one that says the same. */
void report_note(struct report *report, struct note note);

/* By what share tracing lengthened the process that it cost most; -1 if that is not known. */
double report_overhead(const struct report *report);

void report_free(struct report *report);
