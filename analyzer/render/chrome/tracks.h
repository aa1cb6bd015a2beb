/* The tracks of a Chrome trace, and how an event is put on one. */
#pragma once

#include "explain/timeline/gap_labels.h"
#include "render/json/writer.h"

/* Linux's pids end at 4,194,304. GPUs come after them, and the next host's after those. */
#define FIRST_GPU_PID 4500000
#define PIDS_PER_HOST 5000000
/* Some viewers take thread 0 for the main thread, and a real thread's number for that thread. */
#define IDLE_TRACK 4400000
#define PYTHON_TRACK_OFFSET 5000000
#define CROSSING_TRACK_OFFSET 10000000
/* Work on one stream can overlap, and slices on one track must not. */
#define ROWS_PER_STREAM 8

struct stream_rows {
    int64_t busy_until[ROWS_PER_STREAM];
    bool drawn[ROWS_PER_STREAM];
    struct chip chip; /* looked up with the first slice */
};

#define CHROME_SAMPLE_STRIDE 64U

/* The ends of the spans that are open on a track, outermost first. */
struct span_row {
    uint32_t thread;
    VEC(int64_t) ends;
};

struct chrome_trace {
    json_writer json;
    int64_t from; /* the part to write, in nanoseconds from the start of the job */
    int64_t to;
    bool is_sample; /* of one slice in CHROME_SAMPLE_STRIDE, to learn the size from */
    uint64_t slices;
    uint64_t flows;

    /* Of the recording being written. */
    struct gap_labels labels;
    int64_t origin;
    int64_t pid_base;
    VEC(struct stream_rows) streams;
    text_list readable_names; /* by string */
    VEC(bool) threads_drawn;
    struct span_row spans[2]; /* operators and ranges; Python functions */
};

struct track {
    int64_t pid;
    int64_t tid;
};

const struct catalog *trace_catalog(const struct chrome_trace *trace);
const char *trace_text(const struct chrome_trace *trace, uint32_t string);
struct track thread_track(const struct chrome_trace *trace, uint32_t id);
struct track device_track(const struct chrome_trace *trace, uint32_t device, int64_t tid);
int64_t row_tid(uint32_t stream, int row);
void trace_open_event(struct chrome_trace *trace, const char *phase, const char *category,
                      const char *name, struct track track);
bool trace_shows(const struct chrome_trace *trace, int64_t start, int64_t end);
/* Leaves the slice's arguments open. */
void trace_open_slice(struct chrome_trace *trace, const char *category, const char *name,
                      struct track track, int64_t start, int64_t end);
void trace_close_event(struct chrome_trace *trace);
void trace_write_site(struct chrome_trace *trace, struct site site);
struct site trace_site(const struct chrome_trace *trace, uint32_t stack);
/* `kind` is "process" or "thread". Takes over `name`. */
void name_track(struct chrome_trace *trace, const char *kind, struct track track, char *name,
                int64_t order);
void name_device_tracks(struct chrome_trace *trace);
void name_host_tracks(struct chrome_trace *trace);
