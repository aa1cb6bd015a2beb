/* The input is the rows of an Nsight Systems export, since most changes to an SQLite file's bytes
 * only test SQLite. Fields end at a tab, and an empty one is NULL. A line that starts with '@'
 * names a table and its columns; the others are its rows. */
#include "exercise.h"
#include "mutate.h"

#include <sqlite3.h>

/* Returns the statement that adds a row, or NULL if the names will not do. */
static sqlite3_stmt *create_table(sqlite3 *database, char *fields) {
    const char *table = strsep(&fields, "\t");
    sqlite3_str *create = sqlite3_str_new(database);
    sqlite3_str *insert = sqlite3_str_new(database);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" ", table);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES ", table);
    for (char before = '('; fields; before = ',') {
        sqlite3_str_appendf(create, "%c\"%w\" NUMERIC", before, strsep(&fields, "\t"));
        sqlite3_str_appendf(insert, "%c?", before);
    }
    sqlite3_str_appendall(create, ")");
    sqlite3_str_appendall(insert, ")");
    sqlite3_stmt *statement = NULL;
    if (sqlite3_exec(database, sqlite3_str_value(create), NULL, NULL, NULL) == SQLITE_OK)
        sqlite3_prepare_v2(database, sqlite3_str_value(insert), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
    return statement;
}

static void add_row(sqlite3_stmt *insert, char *fields) {
    for (int column = 1; fields; column++) {
        const char *value = strsep(&fields, "\t");
        sqlite3_bind_text(insert, column, *value ? value : NULL, -1, SQLITE_STATIC);
    }
    sqlite3_step(insert);
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sqlite3 *database = NULL;
    REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
    sqlite3_exec(database, "PRAGMA page_size = 512; BEGIN", NULL, NULL, NULL);
    sqlite3_stmt *insert = NULL;
    char *text = copy_bytes(data, size);
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        if (*line == '@') {
            sqlite3_finalize(insert);
            insert = create_table(database, line + 1);
        } else if (insert && *line) {
            add_row(insert, line);
        }
    }
    sqlite3_finalize(insert);
    sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    sqlite3_int64 bytes = 0;
    uint8_t *file = sqlite3_serialize(database, "main", &bytes, 0);
    if (file)
        exercise_bytes(file, (size_t)bytes);
    sqlite3_free(file);
    sqlite3_close(database);
    free(text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate(DECIMAL, data, size, room, seed);
}
