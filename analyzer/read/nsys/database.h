/* An SQLite file that is only read, and may be gzipped, cut short or hostile. */
#pragma once

#include "read/trace/input.h"

#include <sqlite3.h>

#define DATABASE_MAGIC "SQLite format 3"

struct database {
    sqlite3 *handle;
    uint8_t *bytes;
    size_t size;
    struct ending ending;
    uint64_t failures;
    struct input *input; /* takes the refusal of a text that is too long */
};

/* Returns NULL, or a new text that says what is wrong. It must be closed either way. */
char *database_open(struct database *database, struct input *input, const char *path);

bool database_has(struct database *database, const char *table);

/* Tables and columns come and go between versions. `columns` are separated by spaces, and any that
 * is missing reads as null. Returns NULL if the table is missing. */
sqlite3_stmt *database_select(struct database *database, const char *table, const char *columns,
                              const char *clauses);

/* Moves to the next row, if there is one that can be read. `rows` may be NULL. */
bool database_next(struct database *database, sqlite3_stmt *rows);

void database_close(struct database *database);
