/* What the readers of an Nsight Systems export's tables share. */
#pragma once

#include "read/nsys/database.h"
#include "read/trace/import.h"

struct nsys_reader {
    struct import *import;
    struct database database;
    sqlite3_stmt *string_by_id;
    struct map strings;    /* from the export's ids to the catalog's, plus one */
    struct map chains;     /* from the ids of one table's call chains to stacks */
    struct map open_files; /* by thread: 2 if its last open has had no close yet */
    struct map gpus;       /* from a pid and its ordinal to a device */
    bool has_program_samples;
    uint32_t file_target;
    uint64_t rows_read;
    uint64_t rows_expected;
};

/* `detail` is the table's own. */
typedef void (*nsys_row_reader)(struct nsys_reader *reader, sqlite3_stmt *row, int detail);

struct nsys_table {
    const char *name;
    const char *columns;
    nsys_row_reader read;
    int detail;
    const char *clauses; /* may be NULL */
};

static inline bool nsys_is_null(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

/* A global id packs 24 bits of pid above 24 bits of tid. */
static inline uint32_t nsys_pid(sqlite3_stmt *row, int column) {
    return (uint32_t)(sqlite3_column_int64(row, column) >> 24) & 0xffffff;
}

static inline uint32_t nsys_tid(sqlite3_stmt *row, int column) {
    return (uint32_t)sqlite3_column_int64(row, column) & 0xffffff;
}

/* The catalog's string for a column that holds text, and for one that holds a string's id. */
uint32_t nsys_text(struct nsys_reader *reader, sqlite3_stmt *row, int column);
uint32_t nsys_string(struct nsys_reader *reader, sqlite3_stmt *row, int column);

/* Reads the first two columns. A row whose times make no sense is counted as lost. */
bool nsys_times(struct nsys_reader *reader, sqlite3_stmt *row, int64_t *start, int64_t *end);

static inline uint32_t nsys_correlation(sqlite3_stmt *row, int column) {
    return nsys_is_null(row, column) ? 0 : import_correlation(sqlite3_column_int64(row, column));
}

void nsys_read_ordinal(struct nsys_reader *reader, sqlite3_stmt *row, int unused);

/* Once all is read: names each stream's GPU, and numbers them as the export's list of GPUs does if
 * the processes' ordinals disagree. */
void nsys_identify_gpus(struct nsys_reader *reader);

/* Each ends with a table that has no name. */
extern const struct nsys_table NSYS_HOST_TABLES[];
extern const struct nsys_table NSYS_DEVICE_TABLES[];
