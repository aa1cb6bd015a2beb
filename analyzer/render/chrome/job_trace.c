#include "render/chrome/job_trace.h"

#include "render/chrome/chrome.h"

#define SIZED_EVENTS_MIN 100000U

/* A collector that the library started is a moment younger than the job. */
static int64_t job_start(const struct source *source, const struct analysis *analysis) {
    int64_t start = source->header.start_monotonic;
    return MIN(start, catalog_job_start(&analysis->catalog, start));
}

static int64_t job_start_realtime(const struct job *job, size_t index) {
    const struct source *source = &job->inputs.sources.items[index];
    return source->header.start_realtime - source->header.start_monotonic +
           job_start(source, job->analyses.items[index]);
}

static int64_t origin_by_wall_clock(const struct job *job, size_t index, int64_t earliest) {
    int64_t lateness = MIN(job_start_realtime(job, index) - earliest, END_OF_TIME / 2);
    return job_start(&job->inputs.sources.items[index], job->analyses.items[index]) - lateness;
}

/* The start of the job on an input's clock. Hosts are lined up by their collectives, and without
 * any by their wall clocks. */
static int64_t origin_of(const struct job *job, size_t index, int64_t earliest) {
    const struct ranks *ranks = &job->report.ranks;
    if (index >= ranks->clocks.count || !ranks->clocks.items[index].is_known)
        return origin_by_wall_clock(job, index, earliest);
    return origin_by_wall_clock(job, ranks->reference, earliest) -
           ranks->clocks.items[index].shift.offset;
}

static bool write_events(struct job *job, struct chrome_trace *trace) {
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < job->analyses.count; i++)
        earliest = MIN(earliest, job_start_realtime(job, i));
    int64_t lead = INT64_MAX;
    for (size_t i = 0; i < job->analyses.count; i++)
        lead = MIN(lead, job_start(&job->inputs.sources.items[i], job->analyses.items[i]) -
                             origin_of(job, i, earliest));
    struct progress progress = progress_start(stderr);
    bool sound = true;
    for (size_t i = 0; sound && i < job->analyses.count; i++) {
        const struct analysis *concluded = job->analyses.items[i];
        int64_t origin = origin_of(job, i, earliest) + lead;
        struct analysis_observer observer = chrome_begin_recording(trace, concluded, origin);
        progress_set_part(&progress, i, job->analyses.count);
        sound = job_replay(job, i, &observer, &progress);
        chrome_end_recording(trace);
    }
    progress_wipe(&progress);
    return sound;
}

static int64_t write_trace(struct job *job, int64_t from, int64_t to, bool is_sample,
                           json_output output, void *context) {
    AUTO_FREE json_writer json = json_create(output, context, false);
    struct chrome_trace trace;
    chrome_begin(&trace, json, &job->report, from, to);
    trace.is_sample = is_sample;
    bool sound = write_events(job, &trace);
    chrome_end(&trace);
    return sound ? (int64_t)trace.slices : -1;
}

static void write_to_gzip(void *file, const char *text, size_t length) {
    gzwrite(file, text, (unsigned)length);
}

int64_t job_trace_write(struct job *job, int64_t from, int64_t to, gzFile file) {
    int64_t slices = write_trace(job, from, to, false, write_to_gzip, file);
    gzputc(file, '\n');
    return slices;
}

static void count_bytes(void *bytes, const char *text, size_t length) {
    (void)text;
    *(double *)bytes += (double)length;
}

double job_trace_bytes(struct job *job, int64_t from, int64_t to) {
    uint64_t events = 0;
    VEC_EACH (analysis, &job->analyses)
        events += (*analysis)->events;
    double bytes = 0;
    if (events >= SIZED_EVENTS_MIN)
        write_trace(job, from, to, true, count_bytes, &bytes);
    return bytes * CHROME_SAMPLE_STRIDE;
}
