#include "render/chrome.h"

#include "explain/summary.h"
#include "render/units.h"
#include "util/text.h"

/* Linux's pids end at 4,194,304. GPUs come after them, and the next host's after those. */
#define FIRST_GPU_PID 4500000
#define PIDS_PER_HOST 5000000
/* Some viewers take thread 0 for the main thread, and a real thread's number for that thread. */
#define IDLE_TRACK 4400000
/* Work on one stream can overlap, and slices on one track must not. */
#define ROWS_PER_STREAM 8
/* Host time between calls is drawn when it is long enough for its samples to mean something. */
#define SAMPLED_SLICE_MIN MILLISECOND

struct stream_rows {
    int64_t busy_until[ROWS_PER_STREAM];
    bool drawn[ROWS_PER_STREAM];
};

struct track {
    int64_t pid;
    int64_t tid;
};

static const struct catalog *catalog_of(const struct chrome_trace *trace) {
    return &trace->labels.concluded->catalog;
}

static const char *text_of(const struct chrome_trace *trace, uint32_t string) {
    return catalog_text(catalog_of(trace), string);
}

static struct track thread_track(const struct chrome_trace *trace, uint32_t id) {
    const struct thread *thread = &catalog_of(trace)->threads.items[id];
    return (struct track){trace->pid_base + catalog_of(trace)->processes.items[thread->process].pid,
                          thread->tid};
}

static struct track device_track(const struct chrome_trace *trace, uint32_t device, int64_t tid) {
    return (struct track){trace->pid_base + FIRST_GPU_PID + device, tid};
}

static int64_t row_tid(uint32_t stream, int row) {
    return IDLE_TRACK + (int64_t)stream * ROWS_PER_STREAM + row;
}

static void open_event(struct chrome_trace *trace, const char *phase, const char *category,
                       const char *name, struct track track) {
    json_open_object(trace->json, NULL);
    json_string(trace->json, "ph", phase);
    if (category)
        json_string(trace->json, "cat", category);
    json_string(trace->json, "name", name);
    json_integer(trace->json, "pid", track.pid);
    json_integer(trace->json, "tid", track.tid);
}

static bool is_shown(const struct chrome_trace *trace, int64_t start, int64_t end) {
    return start - trace->origin < trace->to &&
           (end - trace->origin > trace->from || start - trace->origin >= trace->from);
}

/* Leaves the slice's arguments open. */
static void open_slice(struct chrome_trace *trace, const char *category, const char *name,
                       struct track track, int64_t start, int64_t end) {
    start = MAX(start - trace->origin, trace->from);
    end = MIN(end - trace->origin, trace->to);
    open_event(trace, "X", category, name, track);
    json_microseconds(trace->json, "ts", start);
    json_microseconds(trace->json, "dur", end - start);
    json_open_object(trace->json, "args");
    trace->slices++;
}

static void close_with_arguments(struct chrome_trace *trace) {
    json_close_object(trace->json);
    json_close_object(trace->json);
}

static void write_site(struct chrome_trace *trace, struct site site) {
    if (!site.file)
        return;
    json_string(trace->json, "file", site.file);
    if (site.line)
        json_integer(trace->json, "line", site.line);
    json_string(trace->json, "function", site.function);
}

static struct site site_of(const struct chrome_trace *trace, uint32_t stack) {
    return summary_site(catalog_of(trace), classify_site(&trace->labels.concluded->traits, stack));
}

static const char *call_category(const struct call *call, const char *name) {
    if (call_is_cuda(call->kind))
        return contains(name, "cuda") ? "cuda_runtime" : "cuda_driver";
    if (call->kind == CALL_LOST)
        return "lost";
    return call_uses_descriptor(call->kind) && call->kind != CALL_POLL ? "io" : "wait";
}

static void write_call(struct chrome_trace *trace, const struct call *call) {
    const char *name = call->kind == CALL_LOST               ? "events lost"
                       : call->kind == CALL_INTERPRETER_LOCK ? "interpreter lock"
                       : call->name                          ? text_of(trace, call->name)
                                                             : "CUDA call";
    open_slice(trace, call_category(call, name), name, thread_track(trace, call->thread),
               call->start, call->end);
    if (call->correlation)
        json_integer(trace->json, "correlation", call->correlation);
    if (call->target)
        json_string(trace->json, "target",
                    text_of(trace, catalog_of(trace)->targets.items[call->target].path));
    if (call->bytes)
        json_integer(trace->json, "bytes", (int64_t)call->bytes);
    if (call->count > 1)
        json_integer(trace->json, "calls", call->count);
    if (call->flags & CALL_UNFINISHED)
        json_bool(trace->json, "unfinished", true);
    write_site(trace, site_of(trace, call->stack));
    close_with_arguments(trace);
}

/* Draws each run of samples at one line, with its edges halfway to the neighbouring samples. */
static void write_samples(struct chrome_trace *trace, const struct sample *samples, size_t count,
                          int64_t start, int64_t end) {
    const struct trait_table *traits = &trace->labels.concluded->traits;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        uint32_t frame = classify_site(traits, samples[i].stack);
        if (!is_last && frame == classify_site(traits, samples[i + 1].stack))
            continue;
        int64_t until = is_last ? end : (samples[i].time + samples[i + 1].time) / 2;
        if (frame && is_shown(trace, start, until)) {
            struct site site = site_of(trace, samples[i].stack);
            char *name = format_text("%s %s", site.function, site_label(site).text);
            open_slice(trace, "sampled", name, thread_track(trace, samples[i].thread), start,
                       until);
            write_site(trace, site);
            close_with_arguments(trace);
            free(name);
        }
        start = until;
    }
}

static void write_lane(void *context, uint32_t thread, const struct lane *lane, size_t calls) {
    struct chrome_trace *trace = context;
    uint64_t slices = trace->slices;
    int64_t previous_end = lane->retired.end;
    for (size_t i = 0; i < calls; i++) {
        struct call call = lane->calls.items[i];
        call.start = MAX(call.start, previous_end);
        call.end = MAX(call.end, call.start);
        if (previous_end && call.start - previous_end >= SAMPLED_SLICE_MIN) {
            size_t first = lane_first_sample(lane, previous_end);
            size_t count = lane_first_sample(lane, call.start) - first;
            if (count)
                write_samples(trace, lane->samples.items + first, count, previous_end, call.start);
        }
        if (is_shown(trace, call.start, call.end))
            write_call(trace, &call);
        previous_end = call.end;
    }
    trace->threads_drawn.items[thread] |= trace->slices > slices;
}

static const char *work_name(struct chrome_trace *trace, const struct work *work) {
    bool pageable = work->flags & WORK_PAGEABLE;
    switch (work->kind) {
    case WORK_KERNEL:
        if (!trace->readable_names.items[work->name])
            trace->readable_names.items[work->name] =
                demangle(work->name ? text_of(trace, work->name) : "kernel");
        return trace->readable_names.items[work->name];
    case WORK_UPLOAD:
        return pageable ? "Memcpy HtoD (Pageable -> Device)" : "Memcpy HtoD (Pinned -> Device)";
    case WORK_DOWNLOAD:
        return pageable ? "Memcpy DtoH (Device -> Pageable)" : "Memcpy DtoH (Device -> Pinned)";
    case WORK_MEMSET:
        return "Memset (Device)";
    default:
        return "Memcpy DtoD (Device -> Device)";
    }
}

static void write_arrow_end(struct chrome_trace *trace, const char *phase, struct track track,
                            int64_t time) {
    open_event(trace, phase, "launch", "launch", track);
    json_microseconds(trace->json, "ts", time - trace->origin);
    json_integer(trace->json, "id", (int64_t)trace->flows);
    if (phase[0] == 'f')
        json_string(trace->json, "bp", "e");
    json_close_object(trace->json);
}

static int choose_row(const struct stream_rows *rows, int64_t start) {
    int earliest = 0;
    for (int row = 0; row < ROWS_PER_STREAM; row++) {
        if (rows->busy_until[row] <= start)
            return row;
        if (rows->busy_until[row] < rows->busy_until[earliest])
            earliest = row;
    }
    return earliest;
}

static void write_work(void *context, const struct work *work) {
    struct chrome_trace *trace = context;
    if (!is_shown(trace, work->start, work->end))
        return;
    const struct stream *stream = &catalog_of(trace)->streams.items[work->stream];
    struct stream_rows *rows = &trace->streams.items[work->stream];
    int row = choose_row(rows, work->start);
    int64_t start = MAX(work->start, rows->busy_until[row]);
    rows->busy_until[row] = MAX(work->end, start);
    rows->drawn[row] = true;
    struct track track = device_track(trace, stream->device, row_tid(work->stream, row));
    const char *category = work->kind == WORK_KERNEL   ? "kernel"
                           : work->kind == WORK_MEMSET ? "gpu_memset"
                                                       : "gpu_memcpy";
    open_slice(trace, category, work_name(trace, work), track, start, rows->busy_until[row]);
    json_integer(trace->json, "device", catalog_of(trace)->devices.items[stream->device].index);
    json_integer(trace->json, "stream", stream->number);
    json_integer(trace->json, "correlation", work->correlation);
    json_integer(trace->json, work->kind == WORK_KERNEL ? "blocks" : "bytes", (int64_t)work->size);
    if (work->kind == WORK_KERNEL)
        json_integer(trace->json, "threads per block", work->block_threads);
    write_site(trace, site_of(trace, work->submission.stack));
    close_with_arguments(trace);

    int64_t launched = work->submission.start;
    if (work->submission.thread && launched <= start && launched - trace->origin >= trace->from) {
        trace->flows++;
        write_arrow_end(trace, "s", thread_track(trace, work->submission.thread), launched);
        write_arrow_end(trace, "f", track, start);
    }
}

static void write_idle(void *context, const struct idle_stretch *stretch) {
    struct chrome_trace *trace = context;
    if (!is_shown(trace, stretch->start, stretch->end))
        return;
    struct gap_label label = gap_labels_describe(&trace->labels, stretch);
    char *name = format_text("%s%s%s", cause_name(label.cause), label.site.file ? " " : "",
                             site_label(label.site).text);
    open_slice(trace, "idle", name, device_track(trace, stretch->device, IDLE_TRACK),
               stretch->start, stretch->end);
    free(name);
    json_string(trace->json, "cause", cause_name(label.cause));
    write_site(trace, label.site);
    json_open_object(trace->json, "causes_ns");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (label.causes[cause])
            json_integer(trace->json, cause_name(cause), label.causes[cause]);
    json_close_object(trace->json);
    close_with_arguments(trace);
}

/* `kind` is "process" or "thread". Takes over `name`. */
static void name_track(struct chrome_trace *trace, const char *kind, struct track track, char *name,
                       int64_t order) {
    char *event = format_text("%s_name", kind);
    open_event(trace, "M", NULL, event, track);
    json_open_object(trace->json, "args");
    json_string(trace->json, "name", name);
    close_with_arguments(trace);
    free(event);
    free(name);
    event = format_text("%s_sort_index", kind);
    open_event(trace, "M", NULL, event, track);
    json_open_object(trace->json, "args");
    json_integer(trace->json, "sort_index", order);
    close_with_arguments(trace);
    free(event);
}

static void name_device_tracks(struct chrome_trace *trace) {
    const struct catalog *catalog = catalog_of(trace);
    const struct analysis *analysis = trace->labels.concluded;
    for (uint32_t id = 1; id < analysis->ledgers.count; id++) {
        const struct device *device = &catalog->devices.items[id];
        struct track track = device_track(trace, id, IDLE_TRACK);
        if (!analysis->ledgers.items[id].started)
            continue;
        char *name = device->rank < 0
                         ? format_text("GPU %u: %s", device->index, text_of(trace, device->name))
                         : format_text("GPU %u, rank %d: %s", device->index, device->rank,
                                       text_of(trace, device->name));
        name_track(trace, "process", track, name, trace->pid_base + id - FIRST_GPU_PID);
        name_track(trace, "thread", track, format_text("idle, by cause"), 0);
    }
    for (uint32_t id = 1; id < catalog->streams.count; id++) {
        const struct stream *stream = &catalog->streams.items[id];
        for (int row = 0; row < ROWS_PER_STREAM && trace->streams.items[id].drawn[row]; row++)
            name_track(trace, "thread", device_track(trace, stream->device, row_tid(id, row)),
                       format_text("stream %u%s", stream->number, row ? ", overlapping" : ""),
                       row_tid(id, row));
    }
}

static void name_host_tracks(struct chrome_trace *trace) {
    const struct catalog *catalog = catalog_of(trace);
    for (uint32_t id = 1; id < catalog->threads.count; id++) {
        const struct thread *thread = &catalog->threads.items[id];
        const struct process *process = &catalog->processes.items[thread->process];
        struct track track = thread_track(trace, id);
        if (!trace->threads_drawn.items[id])
            continue;
        const char *name = thread->name ? text_of(trace, thread->name) : "thread";
        name_track(trace, "thread", track, format_text("%s", name), id);
        name_track(trace, "process", track, format_text("%s", text_of(trace, process->title)),
                   trace->pid_base + thread->process);
    }
}

void chrome_begin(struct chrome_trace *trace, json_writer json, int64_t from, int64_t to) {
    *trace = (struct chrome_trace){.json = json, .from = from, .to = to};
    json_open_object(json, NULL);
    json_string(json, "displayTimeUnit", "ms");
    json_open_array(json, "traceEvents");
}

struct analysis_observer chrome_begin_recording(struct chrome_trace *trace,
                                                const struct analysis *concluded, int64_t origin) {
    trace->labels = (struct gap_labels){.concluded = concluded};
    trace->origin = origin;
    VEC_EXTEND(&trace->streams, concluded->catalog.streams.count);
    VEC_EXTEND(&trace->readable_names, concluded->catalog.strings.count);
    VEC_EXTEND(&trace->threads_drawn, concluded->catalog.threads.count);
    return (struct analysis_observer){trace, write_lane, write_work, write_idle};
}

void chrome_end_recording(struct chrome_trace *trace) {
    name_device_tracks(trace);
    name_host_tracks(trace);
    gap_labels_free(&trace->labels);
    VEC_EACH (name, &trace->readable_names)
        free(*name);
    VEC_FREE(&trace->readable_names);
    VEC_FREE(&trace->streams);
    VEC_FREE(&trace->threads_drawn);
    trace->pid_base += PIDS_PER_HOST;
}

void chrome_end(struct chrome_trace *trace) {
    json_close_array(trace->json);
    json_close_object(trace->json);
}
