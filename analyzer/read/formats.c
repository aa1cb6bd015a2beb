#include "read/formats.h"

#include "read/recording/recording.h"
#include "read/trace/playback.h"
#include "read/trace/trace_format.h"
#include "util/text.h"

/* Each is defined beside its reader. The first that is surest of a file gets it. */
#define TRACE_FORMATS(X)                                                                           \
    X(NSYS_FORMAT)                                                                                 \
    X(KINETO_FORMAT)

#define DECLARE(format) extern const struct trace_format format;
#define ADDRESS(format) &(format),
TRACE_FORMATS(DECLARE)

static void recognise_trace(struct source *source, const struct file_start *start) {
    static const struct trace_format *const FORMATS[] = {TRACE_FORMATS(ADDRESS)};
    enum recognition best = NOT_RECOGNISED;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        enum recognition recognition = FORMATS[i]->recognise(start);
        source->trace_format = recognition > best ? FORMATS[i] : source->trace_format;
        best = MAX(best, recognition);
    }
    source->may_be_no_trace = best == PERHAPS_RECOGNISED;
}

static char *describe_part(const char *path) {
    AUTO_FREE char *events = format_text("%.*s" EVENTS_FILE, (int)(base_name(path) - path), path);
    return parts_has(events, 0)
               ? format_text("it is only a part of a recording; name its folder")
               : format_text("it is only a part of a recording, and %s is missing", events);
}

struct outcome source_open(struct source *source, const char *path) {
    *source = (struct source){.length = -1, .rank = NO_RANK};
    struct file_start start;
    struct outcome outcome = {.problem = file_start_read(&start, path)};
    source->needs_export = file_is_nsys_report(&start, path);
    if (outcome.problem) {
        outcome.is_foreign = true;
        outcome.ending.kind = ENDING_CUT;
    } else if (memcmp(start.bytes, FILE_MAGIC, MIN(start.count, strlen(FILE_MAGIC))) == 0) {
        outcome.problem =
            start.is_compressed ? format_text("it is a gzipped recording; unpack it first")
            : parts_is_name(base_name(path)) ? describe_part(path)
                                             : recording_check(source, start.bytes, start.count);
    } else {
        recognise_trace(source, &start);
        outcome.is_foreign = !source->trace_format;
        outcome.problem = outcome.is_foreign ? file_describe_foreign(&start, path) : NULL;
    }
    if (!outcome.problem)
        source->path = copy_bytes(path, strlen(path));
    return outcome;
}

bool source_open_summary(struct source *summary, const struct source *source) {
    AUTO_FREE char *path = format_text("%.*s" SUMMARY_FILE,
                                       (int)(base_name(source->path) - source->path), source->path);
    AUTO_FREE char *problem = source_open(summary, path).problem;
    bool is_open = !problem && !summary->trace_format &&
                   memcmp(&summary->header, &source->header, sizeof source->header) == 0;
    if (!is_open)
        source_free(summary);
    return is_open;
}

static struct outcome gather(struct source *source, struct import *import,
                             struct progress *progress) {
    struct input input;
    struct outcome outcome = {.problem = input_open(&input, source->path, progress)};
    if (outcome.problem)
        return outcome;
    if (source->length >= 0 && source->length != input.stored_bytes)
        outcome.problem = format_text("it is still being written; try again when it is finished");
    else
        outcome = source->trace_format->read(import, &input, source);
    source->length = input.stored_bytes;
    char *refusal = input_close(&input);
    if (refusal) {
        free(outcome.problem);
        outcome = (struct outcome){.problem = refusal};
    }
    return outcome;
}

struct outcome source_read(struct source *source, struct catalog *catalog, event_sink sink,
                           void *context, struct progress *progress) {
    if (!source->trace_format)
        return (struct outcome){.ending = recording_read(source, catalog, sink, context, progress)};
    struct import import;
    import_init(&import, catalog, &source->trace_format->notes);
    struct outcome outcome = gather(source, &import, progress);
    int64_t start = 0;
    if (!outcome.problem)
        outcome.problem = playback_run(&import, sink, context, &start);
    source->header.start_monotonic = PLAYBACK_START;
    source->header.start_realtime = MIN(MAX(start + import.clock_base, 0), 2 * END_OF_TIME);
    source->rank = MAX(import.rank, NO_RANK);
    import_free(&import);
    return outcome;
}
