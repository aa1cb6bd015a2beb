/* Work names its GPU by the process's own ordinal, which CUDA_VISIBLE_DEVICES changes. */
#include "read/nsys/nsys_rows.h"

void nsys_read_ordinal(struct nsys_reader *reader, sqlite3_stmt *row, int unused) {
    enum { PID, ORDINAL, GPU };
    (void)unused;
    if (!nsys_is_null(row, GPU))
        map_put(&reader->gpus,
                pair_key((uint32_t)sqlite3_column_int(row, PID),
                         (uint32_t)sqlite3_column_int(row, ORDINAL)),
                import_device(reader->import, (uint32_t)sqlite3_column_int(row, GPU)));
}

static uint32_t gpu_of(const struct nsys_reader *reader, const struct stream *stream) {
    const struct catalog *catalog = reader->import->catalog;
    uint32_t gpu = map_get(&reader->gpus, pair_key(catalog->processes.items[stream->process].pid,
                                                   catalog->devices.items[stream->device].index));
    return gpu ? gpu : stream->device;
}

static bool contradicts(struct map *known, uint32_t key, uint32_t value) {
    uint32_t before = map_get(known, key);
    map_put(known, key, value);
    return before && before != value;
}

static bool ordinals_are_ambiguous(const struct nsys_reader *reader) {
    const struct catalog *catalog = reader->import->catalog;
    struct map gpus = {0};
    struct map ordinals = {0};
    bool ambiguous = false;
    for (size_t i = 1; i < catalog->streams.count && !ambiguous; i++) {
        const struct stream *stream = &catalog->streams.items[i];
        ambiguous = contradicts(&gpus, stream->device, gpu_of(reader, stream)) ||
                    contradicts(&ordinals, gpu_of(reader, stream), stream->device);
    }
    map_free(&gpus);
    map_free(&ordinals);
    return ambiguous;
}

void nsys_identify_gpus(struct nsys_reader *reader) {
    struct catalog *catalog = reader->import->catalog;
    bool renumber = ordinals_are_ambiguous(reader);
    AUTO_FREE VEC(uint32_t) names = {0};
    VEC_EACH (device, &catalog->devices)
        VEC_PUSH(&names, device->name);
    for (size_t i = 1; i < catalog->streams.count && names.items; i++) {
        struct stream *stream = &catalog->streams.items[i];
        uint32_t gpu = gpu_of(reader, stream);
        stream->device = renumber ? gpu : stream->device;
        catalog->devices.items[stream->device].name = names.items[gpu];
    }
}
