/* The tables of work on the GPU. */
#include "read/nsys/nsys_rows.h"

#define WORK_COLUMNS "start end deviceId streamId correlationId globalPid"
enum { DEVICE = 2, STREAM, CORRELATION, PROCESS, OWN_COLUMNS };

#define MEMORY_PAGEABLE 0

static struct work *add_work(struct nsys_reader *reader, sqlite3_stmt *row, int kind) {
    struct import *import = reader->import;
    struct work work = {.correlation = nsys_correlation(row, CORRELATION), .kind = (uint8_t)kind};
    if (!nsys_times(reader, row, &work.start, &work.end))
        return NULL;
    work.stream = import_stream(
        import, (struct stream){import_device(import, (uint32_t)sqlite3_column_int(row, DEVICE)),
                                import_process(import, nsys_pid(row, PROCESS)),
                                (uint32_t)sqlite3_column_int(row, STREAM)});
    VEC_PUSH(&import->work, work);
    return VEC_LAST(&import->work);
}

static uint64_t amount(sqlite3_stmt *row, int column) {
    return (uint64_t)MAX(sqlite3_column_int64(row, column), 0);
}

static uint64_t volume(sqlite3_stmt *row, int first) {
    uint64_t product = 1;
    for (int column = first; column < first + 3; column++)
        product = import_times(product, sqlite3_column_int64(row, column));
    return product;
}

static void read_kernel(struct nsys_reader *reader, sqlite3_stmt *row, int kind) {
    enum { LONG_NAME = OWN_COLUMNS, SHORT_NAME, GRID, BLOCK = GRID + 3 };
    enum { REGISTERS = BLOCK + 3, STATIC_SHARED, DYNAMIC_SHARED };
    struct work *work = add_work(reader, row, kind);
    if (!work)
        return;
    work->name = nsys_string(reader, row, nsys_is_null(row, LONG_NAME) ? SHORT_NAME : LONG_NAME);
    work->size = volume(row, GRID);
    work->flags = nsys_is_null(row, REGISTERS) ? 0 : WORK_HAS_SHAPE;
    work_set_shape(work, volume(row, BLOCK), amount(row, REGISTERS),
                   amount(row, STATIC_SHARED) + amount(row, DYNAMIC_SHARED));
}

/* Each direction has a plain kind, one for CUDA arrays and one for unified memory. */
static uint8_t copy_kind(int kind) {
    if (kind == 1 || kind == 3 || kind == 11)
        return WORK_UPLOAD;
    return kind == 2 || kind == 4 || kind == 12 ? WORK_DOWNLOAD : WORK_DEVICE_COPY;
}

static void read_copy(struct nsys_reader *reader, sqlite3_stmt *row, int unused) {
    enum { BYTES = OWN_COLUMNS, KIND, SOURCE, DESTINATION };
    (void)unused;
    struct work *work = add_work(reader, row, copy_kind(sqlite3_column_int(row, KIND)));
    if (!work)
        return;
    int host_side = work->kind == WORK_UPLOAD ? SOURCE : DESTINATION;
    work->size = amount(row, BYTES);
    work->flags = nsys_is_null(row, host_side)                            ? WORK_MEMORY_UNKNOWN
                  : sqlite3_column_int(row, host_side) == MEMORY_PAGEABLE ? WORK_PAGEABLE
                                                                          : 0;
}

static void read_other_work(struct nsys_reader *reader, sqlite3_stmt *row, int kind) {
    struct work *work = add_work(reader, row, kind);
    if (work)
        work->size = amount(row, OWN_COLUMNS);
}

const struct nsys_table NSYS_DEVICE_TABLES[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     WORK_COLUMNS " demangledName shortName gridX gridY gridZ blockX blockY blockZ "
                  "registersPerThread staticSharedMemory dynamicSharedMemory",
     read_kernel, WORK_KERNEL, NULL},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", WORK_COLUMNS " bytes copyKind srcKind dstKind", read_copy, 0,
     NULL},
    {"CUPTI_ACTIVITY_KIND_MEMSET", WORK_COLUMNS " bytes", read_other_work, WORK_MEMSET, NULL},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", WORK_COLUMNS " bytes", read_other_work, WORK_GRAPH, NULL},
    {0},
};
