#include "read/nsys/database.h"

#include "read/limits.h"
#include "util/memory.h"
#include "util/paths.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Offsets in the file's header. */
#define PAGE_SIZE_AT 16
#define WRITE_VERSION_AT 18
#define READ_VERSION_AT 19
#define PAGE_COUNT_AT 28
#define HEADER_BYTES 100U

#define COPY_BYTES (64U << 10)

/* SQLite needs random access. The copy has no name, so it cannot be left behind. */
static char *unpack(struct database *database, int *fd) {
    const char *folder = temporary_folder();
    AUTO_FREE char *path = format_text("%s/gpuwhy-XXXXXX", folder);
    *fd = mkostemp(path, O_CLOEXEC);
    int error = *fd < 0 || unlink(path) != 0 ? errno : 0;
    char buffer[COPY_BYTES];
    for (size_t count; !error && (count = input_read(database->input, buffer, sizeof buffer));) {
        errno = ENOSPC;
        error = write(*fd, buffer, count) == (ssize_t)count ? 0 : errno;
        database->size += count;
    }
    database->ending = database->input->ending;
    return error ? format_text("cannot unpack it in %s: %s; set TMPDIR to another folder", folder,
                               strerror(error))
                 : NULL;
}

static char *map_file(struct database *database, const char *path) {
    int fd = -1;
    char *problem = NULL;
    if (input_is_compressed(database->input)) {
        problem = unpack(database, &fd);
    } else {
        fd = open(path, O_RDONLY | O_CLOEXEC);
        database->size = (size_t)database->input->stored_bytes;
    }
    if (!problem && database->size < HEADER_BYTES)
        problem = format_text("the SQLite file is cut off inside its header");
    if (!problem) {
        void *bytes =
            mmap(NULL, database->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
        if (bytes == MAP_FAILED)
            problem = format_text("%s", strerror(errno));
        else
            database->bytes = bytes;
    }
    if (fd >= 0)
        close(fd);
    return problem;
}

static size_t big_endian(const uint8_t *bytes, size_t count) {
    size_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* A page keeps its rows at its end, so half a page is worse than none. */
static size_t count_sound_bytes(struct database *database) {
    size_t page = big_endian(database->bytes + PAGE_SIZE_AT, 2);
    page = page <= 1 ? 1U << 16 : page;
    size_t sound = database->size / page * page;
    if (sound < big_endian(database->bytes + PAGE_COUNT_AT, 4) * page)
        database->ending.kind = ENDING_CUT;
    database->ending.offset = (int64_t)sound;
    return sound;
}

char *database_open(struct database *database, struct input *input, const char *path) {
    *database = (struct database){.input = input};
    char *problem = map_file(database, path);
    if (problem || input->refusal || !database->bytes)
        return problem;
    sqlite3_int64 size = (sqlite3_int64)count_sound_bytes(database);
    /* In memory there can be no write-ahead log, whatever the header says. */
    database->bytes[WRITE_VERSION_AT] = database->bytes[READ_VERSION_AT] = 1;
    if (sqlite3_open(":memory:", &database->handle) != SQLITE_OK)
        return format_text("SQLite cannot start");
    sqlite3 *handle = database->handle;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    /* This makes SQLite put up with a file that is shorter than its header says. */
    sqlite3_db_config(handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_drop_modules(handle, NULL);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, STRING_BYTES_MAX);
    if (sqlite3_deserialize(handle, "main", database->bytes, size, size,
                            SQLITE_DESERIALIZE_READONLY) != SQLITE_OK ||
        sqlite3_exec(handle, "PRAGMA cell_size_check = ON; SELECT 1 FROM sqlite_master LIMIT 1",
                     NULL, NULL, NULL) != SQLITE_OK)
        return database->ending.kind == ENDING_CUT
                   ? format_text("the SQLite file is cut off inside its list of tables")
                   : format_text("the SQLite file is damaged: %s", sqlite3_errmsg(handle));
    return NULL;
}

static bool has_column(struct database *database, const char *table, const char *column) {
    return sqlite3_table_column_metadata(database->handle, NULL, table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

bool database_has(struct database *database, const char *table) {
    return has_column(database, table, NULL);
}

static void note_failure(struct database *database, int status) {
    database->failures++;
    if (status == SQLITE_TOOBIG && !database->input->refusal)
        database->input->refusal = format_text("a string in it is longer than the limit of %u MiB",
                                               STRING_BYTES_MAX / MEBIBYTE);
    else if (database->ending.kind == ENDING_WHOLE)
        database->ending = (struct ending){.kind = ENDING_DAMAGED, .offset = -1};
}

sqlite3_stmt *database_select(struct database *database, const char *table, const char *columns,
                              const char *clauses) {
    if (!database_has(database, table))
        return NULL;
    sqlite3_str *text = sqlite3_str_new(database->handle);
    AUTO_FREE char *names = copy_bytes(columns, strlen(columns));
    char *rest = names;
    for (const char *name; (name = strsep(&rest, " "));)
        sqlite3_str_appendf(text,
                            has_column(database, table, name) ? "%s \"%s\"" : "%s NULL AS \"%s\"",
                            name == names ? "SELECT" : ",", name);
    sqlite3_str_appendf(text, " FROM %s %s", table, clauses);
    char *query = sqlite3_str_finish(text);
    sqlite3_stmt *rows = NULL;
    int status = sqlite3_prepare_v2(database->handle, query, -1, &rows, NULL);
    if (status != SQLITE_OK)
        note_failure(database, status);
    sqlite3_free(query);
    return rows;
}

bool database_next(struct database *database, sqlite3_stmt *rows) {
    int status = rows && !database->input->refusal ? sqlite3_step(rows) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(database, status);
    return status == SQLITE_ROW;
}

void database_close(struct database *database) {
    sqlite3_close(database->handle);
    if (database->bytes)
        munmap(database->bytes, database->size);
}
