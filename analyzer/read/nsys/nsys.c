/* The files that `nsys export --type sqlite` writes. */
#include "read/kineto/decimal.h"
#include "read/nsys/nsys_rows.h"
#include "read/trace/trace_format.h"
#include "util/text.h"
#include "util/translatable.h"

#define SEVERITY_WARNING 2
#define SEVERITY_ERROR 3
#define ROWS_PER_UPDATE 4096U

/* Nsight also complains of helper processes that never used CUDA, so the excuses count
 * only when the trace has no work at all. */
static const char *const COMPLAINTS[] = {"CUPTI events dropped", "CUPTI events might be missing",
                                         NULL};
static const char *const EXCUSES[] = {"No CUDA events collected", "CUPTI", "CUDA injection",
                                      "CUDA driver version", NULL};

static void read_name(struct nsys_reader *reader, sqlite3_stmt *row, int of_thread) {
    uint32_t tid = nsys_tid(row, 0);
    import_name(reader->import, nsys_pid(row, 0), of_thread ? &tid : NULL,
                of_thread ? nsys_string(reader, row, 1) : nsys_text(reader, row, 1));
}

static uint32_t limit(sqlite3_stmt *row, int column) {
    return import_limit(sqlite3_column_int64(row, column));
}

static void read_gpu(struct nsys_reader *reader, sqlite3_stmt *row, int unused) {
    enum { ID, NAME, SMS, MAJOR, MINOR, WARP, WARPS, BLOCKS, REGISTERS, SHARED };
    (void)unused;
    struct chip chip = {.sms = limit(row, SMS),
                        .major = limit(row, MAJOR),
                        .minor = limit(row, MINOR),
                        .warp_threads = limit(row, WARP),
                        .warps_per_sm = limit(row, WARPS),
                        .blocks_per_sm = limit(row, BLOCKS),
                        .registers_per_sm = limit(row, REGISTERS),
                        .shared_bytes_per_sm = limit(row, SHARED)};
    import_gpu(reader->import, (uint32_t)sqlite3_column_int(row, ID), nsys_text(reader, row, NAME),
               chip);
}

static void read_start_time(struct nsys_reader *reader, sqlite3_stmt *row, int column) {
    int64_t time = sqlite3_column_int64(row, column);
    reader->import->clock_base = time > 0 && time <= DECIMAL_MAX ? time : 0;
}

static void read_diagnostic(struct nsys_reader *reader, sqlite3_stmt *row, int unused) {
    (void)unused;
    struct provenance *provenance = &reader->import->catalog->provenance;
    int severity = sqlite3_column_int(row, 0);
    const char *text = (const char *)sqlite3_column_text(row, 1);
    if (!text || provenance->complaint)
        return;
    bool is_excuse = !reader->import->work.count &&
                     (severity == SEVERITY_WARNING || severity == SEVERITY_ERROR) &&
                     matches_any(text, contains, EXCUSES);
    if (is_excuse || matches_any(text, contains, COMPLAINTS))
        provenance->complaint = nsys_text(reader, row, 1);
}

static const struct nsys_table DESCRIPTIONS[] = {
    {"PROCESSES", "globalPid name", read_name, false, NULL},
    {"ThreadNames", "globalTid nameId", read_name, true, NULL},
    {"TARGET_INFO_GPU",
     "id name smCount computeMajor computeMinor threadsPerWarp maxWarpsPerSm maxBlocksPerSm "
     "maxRegistersPerSm maxShmemPerSm",
     read_gpu, 0, NULL},
    {"TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId", nsys_read_ordinal, 0, NULL},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs", read_start_time, 0, NULL},
    {"DIAGNOSTIC_EVENT", "severity text", read_diagnostic, 0, NULL},
    {0},
};

/* Rows are numbered as they are added, so the last one's number is about how many there are. */
static void expect_rows(struct nsys_reader *reader, const struct nsys_table *table) {
    AUTO_FREE char *query = format_text("SELECT max(rowid) FROM %s", table->name);
    sqlite3_stmt *count = NULL;
    if (database_has(&reader->database, table->name) &&
        sqlite3_prepare_v2(reader->database.handle, query, -1, &count, NULL) == SQLITE_OK &&
        sqlite3_step(count) == SQLITE_ROW)
        reader->rows_expected += (uint64_t)sqlite3_column_int64(count, 0);
    sqlite3_finalize(count);
}

static void read_rows(struct nsys_reader *reader, const struct nsys_table *table) {
    struct database *database = &reader->database;
    sqlite3_stmt *rows = database_select(database, table->name, table->columns,
                                         table->clauses ? table->clauses : "");
    /* Unpacking took the first half of the bar. */
    double head_start = input_is_compressed(database->input) ? (double)reader->rows_expected : 0;
    while (database_next(database, rows)) {
        table->read(reader, rows, table->detail);
        if (++reader->rows_read % ROWS_PER_UPDATE == 0)
            progress_update(database->input->progress, head_start + (double)reader->rows_read,
                            head_start + (double)reader->rows_expected);
    }
    sqlite3_finalize(rows);
}

static void read_tables(struct nsys_reader *reader) {
    const struct nsys_table *const lists[] = {NSYS_DEVICE_TABLES, NSYS_HOST_TABLES, DESCRIPTIONS};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct nsys_table *table = lists[i]; table->name; table++)
            expect_rows(reader, table);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct nsys_table *table = lists[i]; table->name; table++)
            read_rows(reader, table);
        if (lists[i] == NSYS_DEVICE_TABLES)
            reader->import->catalog->provenance.may_lack_work = reader->database.failures > 0;
    }
}

/* nvprof's files have tables of the same names, with other columns and a StringTable. */
static bool is_export(struct database *database) {
    return database_has(database, "StringIds") ||
           (database_has(database, NSYS_DEVICE_TABLES[0].name) &&
            !database_has(database, "StringTable"));
}

static struct outcome read_export(struct import *import, struct input *input,
                                  const struct source *source) {
    struct nsys_reader reader = {.import = import};
    struct database *database = &reader.database;
    import->ranges_are_marked = true;
    input->share_of_work = 0.5;
    struct outcome outcome = {.problem = database_open(database, input, source->path)};
    if (database->handle && !outcome.problem && is_export(database)) {
        reader.string_by_id = database_select(database, "StringIds", "value id", "WHERE id = ?");
        read_tables(&reader);
        nsys_identify_gpus(&reader);
        sqlite3_finalize(reader.string_by_id);
    } else if (database->handle && !outcome.problem) {
        outcome.is_foreign = database->ending.kind == ENDING_WHOLE;
        outcome.problem = format_text(
            outcome.is_foreign ? "it is an SQLite database, but not an Nsight Systems export"
                               : "the SQLite file is cut off inside its list of tables");
    }
    outcome.ending = database->ending;
    database_close(database);
    map_free(&reader.strings);
    map_free(&reader.chains);
    map_free(&reader.gpus);
    map_free(&reader.open_files);
    return outcome;
}

static enum recognition recognise(const struct file_start *start) {
    return starts_with(start->bytes, DATABASE_MAGIC) ? RECOGNISED : NOT_RECOGNISED;
}

const struct trace_format NSYS_FORMAT = {
    .recognise = recognise,
    .read = read_export,
    .notes.limits = TR_LATER("An Nsight Systems export gives no Python lines or file names. "
                             "'gpuwhy run -- COMMAND' records those."),
    .notes.how_to_capture_work =
        TR_LATER("Use 'nsys profile --trace=cuda,nvtx,osrt', with an Nsight "
                 "Systems as new as the driver, or 'gpuwhy run -- COMMAND'."),
    .notes.without_ranges = TR_LATER("This one has no NVTX ranges to name the host's work; add "
                                     "some, and record with --trace=cuda,nvtx,osrt."),
    .notes.without_os_calls = TR_LATER(
        "It has no OS runtime calls, so I/O and waits look like CPU work; add osrt to --trace."),
};
