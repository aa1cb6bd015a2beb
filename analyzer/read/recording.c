#include "read/recording.h"

#include "collect/socket.h"
#include "store/entries.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define CATCH_UP_WAIT_MS 10000

char *recording_check(struct source *source, const void *start, size_t bytes) {
    struct file_header *header = &source->header;
    memcpy(header, start, MIN(bytes, sizeof *header));
    if (bytes >= offsetof(struct file_header, checksum) && header->version > FILE_VERSION)
        return format_text("the recording has format version %u, and this gpuwhy reads up to "
                           "version %u; use a newer gpuwhy",
                           header->version, FILE_VERSION);
    if (bytes < sizeof *header)
        return format_text("the recording is cut off inside its header, after %zu bytes", bytes);
    if (header->version == 0 || header->checksum != file_header_checksum(header) ||
        header->start_realtime < 0 || header->start_realtime >= 2 * END_OF_TIME ||
        header->start_monotonic < 0 || header->start_monotonic >= END_OF_TIME / 2)
        return format_text("the recording's header is damaged");
    header->job[sizeof header->job - 1] = '\0';
    header->host[sizeof header->host - 1] = '\0';
    return NULL;
}

void recording_catch_up(struct source *source) {
    source->collector_alive = socket_ask(source->header.job, REQUEST_SYNC, CATCH_UP_WAIT_MS);
}

struct block_reader {
    FILE *file;
    int64_t left;
    byte_list stored;
    byte_list raw;
};

static bool read_exactly(struct block_reader *reader, void *to, size_t bytes) {
    if ((int64_t)bytes > reader->left || fread(to, 1, bytes, reader->file) != bytes)
        return false;
    reader->left -= (int64_t)bytes;
    return true;
}

/* ENDING_WHOLE means that a block is now in `raw`. */
static enum ending_kind read_block(struct block_reader *reader) {
    struct block_header header;
    if (!read_exactly(reader, &header, sizeof header))
        return ENDING_CUT;
    if (header.stored_bytes > BLOCK_BYTES_MAX || header.raw_bytes > BLOCK_BYTES_MAX)
        return ENDING_DAMAGED;
    VEC_RESERVE(&reader->stored, header.stored_bytes);
    VEC_RESERVE(&reader->raw, header.raw_bytes);
    if (!read_exactly(reader, reader->stored.items, header.stored_bytes))
        return ENDING_CUT;
    if (header.checksum != block_checksum(&header, reader->stored.items))
        return ENDING_DAMAGED;
    reader->raw.count = ZSTD_decompress(reader->raw.items, header.raw_bytes, reader->stored.items,
                                        header.stored_bytes);
    return reader->raw.count == header.raw_bytes ? ENDING_WHOLE : ENDING_DAMAGED;
}

struct ending recording_read(struct source *source, struct catalog *catalog, event_sink sink,
                             void *context, struct progress *progress) {
    struct ending ending = {ENDING_CUT, sizeof source->header};
    struct block_reader reader = {.file = fopen(source->path, "rbe")};
    if (!reader.file)
        return ending;
    struct stat status;
    if (source->length < 0 && fstat(fileno(reader.file), &status) == 0)
        source->length = status.st_size;
    reader.left = fseek(reader.file, ending.offset, SEEK_SET) ? 0 : source->length - ending.offset;
    while ((ending.kind = read_block(&reader)) == ENDING_WHOLE) {
        enum block_outcome outcome =
            entries_read(catalog, reader.raw.items, reader.raw.count, sink, context);
        if (outcome == BLOCK_MALFORMED) {
            ending.kind = ENDING_DAMAGED;
            break;
        }
        ending.offset = source->length - reader.left;
        progress_update(progress, (double)ending.offset, (double)source->length);
        if (outcome == BLOCK_WAS_LAST)
            break;
    }
    if (ending.kind == ENDING_CUT && source->collector_alive)
        ending.kind = ENDING_GROWING;
    fclose(reader.file);
    VEC_FREE(&reader.stored);
    VEC_FREE(&reader.raw);
    return ending;
}
