#include "render/chrome/tracks.h"

#include "frameworks/list.h"
#include "text/style.h"

const struct catalog *trace_catalog(const struct chrome_trace *trace) {
    return &trace->labels.concluded->catalog;
}

const char *trace_text(const struct chrome_trace *trace, uint32_t string) {
    return catalog_text(trace_catalog(trace), string);
}

struct track thread_track(const struct chrome_trace *trace, uint32_t id) {
    const struct thread *thread = &trace_catalog(trace)->threads.items[id];
    return (struct track){
        trace->pid_base + trace_catalog(trace)->processes.items[thread->process].pid, thread->tid};
}

struct track device_track(const struct chrome_trace *trace, uint32_t device, int64_t tid) {
    return (struct track){trace->pid_base + FIRST_GPU_PID + device, tid};
}

int64_t row_tid(uint32_t stream, int row) {
    return IDLE_TRACK + (int64_t)stream * ROWS_PER_STREAM + row;
}

void trace_open_event(struct chrome_trace *trace, const char *phase, const char *category,
                      const char *name, struct track track) {
    json_open_object(trace->json, NULL);
    json_string(trace->json, "ph", phase);
    if (category)
        json_string(trace->json, "cat", category);
    json_string(trace->json, "name", name);
    json_integer(trace->json, "pid", track.pid);
    json_integer(trace->json, "tid", track.tid);
}

bool trace_shows(const struct chrome_trace *trace, int64_t start, int64_t end) {
    if (trace->is_sample && hash_words((uint64_t)start, (uint64_t)end) % CHROME_SAMPLE_STRIDE)
        return false;
    return start - trace->origin < trace->to &&
           (end - trace->origin > trace->from || start - trace->origin >= trace->from);
}

void trace_open_slice(struct chrome_trace *trace, const char *category, const char *name,
                      struct track track, int64_t start, int64_t end) {
    start = MAX(start - trace->origin, trace->from);
    end = MIN(end - trace->origin, trace->to);
    trace_open_event(trace, "X", category, name, track);
    json_microseconds(trace->json, "ts", start);
    json_microseconds(trace->json, "dur", end - start);
    json_open_object(trace->json, "args");
    trace->slices++;
}

void trace_close_event(struct chrome_trace *trace) {
    json_close(trace->json);
    json_close(trace->json);
}

void trace_write_site(struct chrome_trace *trace, struct site site) {
    if (!site.file)
        return;
    json_string(trace->json, "file", site.file);
    if (site.line)
        json_integer(trace->json, "line", site.line);
    json_string(trace->json, "function", site.function);
}

struct site trace_site(const struct chrome_trace *trace, uint32_t stack) {
    return site_of_frame(trace_catalog(trace),
                         classify_site(&trace->labels.concluded->roles, stack));
}

void name_track(struct chrome_trace *trace, const char *kind, struct track track, char *name,
                int64_t order) {
    char *event = format_text("%s_name", kind);
    trace_open_event(trace, "M", NULL, event, track);
    json_open_object(trace->json, "args");
    json_string(trace->json, "name", name);
    trace_close_event(trace);
    free(event);
    free(name);
    event = format_text("%s_sort_index", kind);
    trace_open_event(trace, "M", NULL, event, track);
    json_open_object(trace->json, "args");
    json_integer(trace->json, "sort_index", order);
    trace_close_event(trace);
    free(event);
}

void name_device_tracks(struct chrome_trace *trace) {
    const struct catalog *catalog = trace_catalog(trace);
    const struct analysis *analysis = trace->labels.concluded;
    for (uint32_t id = 1; id < analysis->ledgers.count; id++) {
        const struct device *device = &catalog->devices.items[id];
        struct track track = device_track(trace, id, IDLE_TRACK);
        if (!analysis->ledgers.items[id].started)
            continue;
        char *name = device->rank < 0
                         ? format_text("GPU %u: %s", device->index, trace_text(trace, device->name))
                         : format_text("GPU %u, rank %d: %s", device->index, device->rank,
                                       trace_text(trace, device->name));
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

void name_host_tracks(struct chrome_trace *trace) {
    const struct catalog *catalog = trace_catalog(trace);
    for (uint32_t id = 1; id < catalog->threads.count; id++) {
        const struct thread *thread = &catalog->threads.items[id];
        const struct process *process = &catalog->processes.items[thread->process];
        struct track track = thread_track(trace, id);
        if (!trace->threads_drawn.items[id])
            continue;
        const char *name = trace_text(trace, thread->name);
        if (!name[0] || (style_chosen()->redacts && !frameworks_own_thread(name)))
            name = "thread";
        bool may_be_shared =
            catalog->threads.count >= THREAD_NUMBERS_MAX && !catalog_is_imported(catalog);
        name_track(trace, "thread", track,
                   format_text("%s%s", name, may_be_shared ? ", or an earlier thread" : ""), id);
        name_track(
            trace, "process", track,
            format_text("%s", process->title ? trace_text(trace, process->title) : "process"),
            trace->pid_base + thread->process);
    }
}
