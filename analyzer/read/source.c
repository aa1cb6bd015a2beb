#include "read/source.h"

#include "read/kineto/json_feed.h"
#include "read/kineto/kineto.h"
#include "read/nsys/database.h"
#include "read/nsys/nsys.h"
#include "read/recording/recording.h"
#include "read/trace/playback.h"
#include "util/text.h"

#define START_BYTES 4096U
#define YEAR_2001 (1000000000 * SECOND)
#define NSYS_REPORT_MAGIC "NVIDIA Tegra Profiler Report"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%="

static const char *const NSYS_REPORT_ENDINGS[] = {".nsys-rep", ".qdrep", NULL};

static const char *const KINETO_KEYS[] = {"\"traceEvents\"", "\"deviceProperties\"",
                                          "\"distributedInfo\"", "\"ph\"", NULL};

/* Forms in which a trace is often passed on. */
static const struct {
    const char *magic;
    const char *advice;
} WRAPPINGS[] = {
    {"PK\x03\x04", "it is a zip archive; unpack it first"},
    {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
    {"\xfd\x37\x7a\x58\x5a", "it is compressed with xz; unpack it first"},
    {"BZh", "it is compressed with bzip2; unpack it first"},
    {"\x1f\x8b", "it is gzipped twice; unpack it once with gunzip"},
    {"\xff\xfe", "it is in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {"\xfe\xff", "it is in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {"version https://git-lfs", "it is a Git LFS pointer; get the file with 'git lfs pull'"},
};

/* A file's first bytes, unpacked. */
struct start {
    char bytes[START_BYTES + 1];
    size_t count;
    bool is_compressed;
};

static char *read_start(const char *path, struct start *start) {
    *start = (struct start){0};
    struct input input;
    char *problem = input_open(&input, path, NULL);
    if (problem)
        return problem;
    start->count = input_read(&input, start->bytes, START_BYTES);
    start->is_compressed = input_is_compressed(&input);
    problem = input_close(&input);
    if (problem || start->count)
        return problem;
    return format_text(input.ending.kind == ENDING_WHOLE ? "the file is empty"
                       : input.ending.kind == ENDING_CUT ? "the gzip file is cut off at its start"
                                                         : "the gzip file is damaged");
}

static char *shell_word(const char *text, size_t length, const char *ending) {
    bool is_plain = strspn(text, PLAIN_CHARACTERS) >= length;
    char *word = allocate(length * 4 + strlen(ending) + sizeof "./''");
    char *to = stpcpy(stpcpy(word, is_plain ? "" : "'"), *text == '-' ? "./" : "");
    for (size_t i = 0; i < length; i++)
        to = text[i] == '\'' ? stpcpy(to, "'\\''") : mempcpy(to, text + i, 1);
    stpcpy(stpcpy(to, ending), is_plain ? "" : "'");
    return word;
}

static char *advise_export(const char *path) {
    char *report = shell_word(path, strlen(path), "");
    char *export = shell_word(path, stem_length(path), ".sqlite");
    char *advice =
        format_text("only Nsight Systems can read its own reports; convert this one, and "
                    "name the result: nsys export --type sqlite --output %s %s",
                    export, report);
    free(report);
    free(export);
    return advice;
}

static bool is_nsys_report(const char *path, const struct start *start) {
    return starts_with(start->bytes, NSYS_REPORT_MAGIC) ||
           matches_any(path, ends_with, NSYS_REPORT_ENDINGS);
}

static char *describe_foreign(const char *path, const struct start *start) {
    if (is_nsys_report(path, start))
        return advise_export(path);
    for (size_t i = 0; i < COUNT_OF(WRAPPINGS); i++)
        if (starts_with(start->bytes, WRAPPINGS[i].magic))
            return format_text("%s", WRAPPINGS[i].advice);
    return format_text("not a gpuwhy recording, a PyTorch profiler trace or an Nsight Systems "
                       "SQLite export");
}

static char *describe_part(const char *path) {
    char *events = format_text("%.*s" EVENTS_FILE, (int)(base_name(path) - path), path);
    char *problem =
        parts_has(events, 0)
            ? format_text("it is only a part of a recording; name its folder")
            : format_text("it is only a part of a recording, and %s is missing", events);
    free(events);
    return problem;
}

static bool could_be_json(const struct start *start) {
    size_t at = json_start(start->bytes, start->count);
    at += strspn(start->bytes + at, " \t\r\n");
    return at == START_BYTES || start->bytes[at] == '{' || start->bytes[at] == '[';
}

struct outcome source_open(struct source *source, const char *path) {
    *source = (struct source){.length = -1, .rank = NO_RANK};
    struct start start;
    struct outcome outcome = {.problem = read_start(path, &start)};
    source->needs_export = is_nsys_report(path, &start);
    if (outcome.problem) {
        outcome.is_foreign = true;
        outcome.ending.kind = ENDING_CUT;
    } else if (memcmp(start.bytes, FILE_MAGIC, MIN(start.count, strlen(FILE_MAGIC))) == 0) {
        outcome.problem =
            start.is_compressed ? format_text("it is a gzipped recording; unpack it first")
            : parts_is_name(base_name(path)) ? describe_part(path)
                                             : recording_check(source, start.bytes, start.count);
    } else if (starts_with(start.bytes, DATABASE_MAGIC)) {
        source->format = FORMAT_NSYS;
    } else if (could_be_json(&start)) {
        source->format = FORMAT_KINETO;
        source->may_be_other_json =
            !matches_any(start.bytes, contains, KINETO_KEYS) || contains(start.bytes, EXPORT_MARK);
    } else {
        outcome = (struct outcome){.problem = describe_foreign(path, &start), .is_foreign = true};
    }
    if (!outcome.problem)
        source->path = copy_bytes(path, strlen(path));
    return outcome;
}

char *source_name(const struct source *source) {
    const char *path = source->path + (starts_with(source->path, "./") ? strlen("./") : 0);
    const char *file = base_name(path);
    bool is_collectors =
        file > path + 1 && (!strcmp(file, EVENTS_FILE) || !strcmp(file, SUMMARY_FILE));
    return copy_bytes(path, is_collectors ? (size_t)(file - path) - 1 : strlen(path));
}

int64_t source_recorded(const struct source *source) {
    return source->header.start_realtime >= YEAR_2001 ? source->header.start_realtime : 0;
}

bool source_open_summary(struct source *summary, const struct source *source) {
    char *path = format_text("%.*s" SUMMARY_FILE, (int)(base_name(source->path) - source->path),
                             source->path);
    char *problem = source_open(summary, path).problem;
    bool is_open = !problem && summary->format == FORMAT_RECORDING &&
                   memcmp(&summary->header, &source->header, sizeof source->header) == 0;
    if (!is_open)
        source_free(summary);
    free(problem);
    free(path);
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
    else if (source->format == FORMAT_KINETO)
        outcome = kineto_read(import, &input, source->was_found);
    else
        outcome = nsys_read(import, &input, source->path);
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
    if (source->format == FORMAT_RECORDING)
        return (struct outcome){.ending = recording_read(source, catalog, sink, context, progress)};
    struct import import;
    import_init(&import, catalog, source->format);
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

void source_free(struct source *source) {
    parts_close(&source->parts);
    free(source->path);
}
