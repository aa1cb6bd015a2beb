#include "read/nsys/nsys_rows.h"

#include "read/kineto/decimal.h"

uint32_t nsys_text(struct nsys_reader *reader, sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? import_string(reader->import, text, (size_t)sqlite3_column_bytes(row, column))
                : 0;
}

/* One at a time, since the table also holds the job's whole output. */
uint32_t nsys_string(struct nsys_reader *reader, sqlite3_stmt *row, int column) {
    if (nsys_is_null(row, column) || !reader->string_by_id)
        return 0;
    int64_t id = sqlite3_column_int64(row, column);
    uint32_t found = map_get(&reader->strings, (uint64_t)id);
    if (!found) {
        sqlite3_stmt *lookup = reader->string_by_id;
        sqlite3_bind_int64(lookup, 1, id);
        found = 1 + (database_next(&reader->database, lookup) ? nsys_text(reader, lookup, 0) : 0);
        sqlite3_reset(lookup);
        map_put(&reader->strings, (uint64_t)id, found);
    }
    return found - 1;
}

bool nsys_times(struct nsys_reader *reader, sqlite3_stmt *row, int64_t *start, int64_t *end) {
    bool sound = !nsys_is_null(row, 0) && !nsys_is_null(row, 1);
    *start = sqlite3_column_int64(row, 0);
    *end = sqlite3_column_int64(row, 1);
    sound &= *start >= -DECIMAL_MAX && *start <= *end && *end <= DECIMAL_MAX;
    reader->import->catalog->provenance.unusable_records += !sound;
    return sound;
}
