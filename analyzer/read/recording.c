#include "read/recording.h"

#include "collect/socket.h"
#include "store/entries.h"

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
    const struct file_header *header;
    const part_list *parts;
    const struct part *part;
    int64_t offset;  /* in that */
    int64_t earlier; /* the bytes in the parts before it */
    byte_list stored;
    byte_list raw;
};

static bool read_exactly(struct block_reader *reader, void *to, size_t bytes) {
    if ((int64_t)bytes > reader->part->length - reader->offset)
        return false;
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pread(reader->part->fd, (char *)to + done, bytes - done, reader->offset);
        if (count <= 0)
            return false;
        done += (size_t)count;
        reader->offset += count;
    }
    return true;
}

/* Each part begins with the recording's header. */
static enum ending_kind enter_part(struct block_reader *reader, uint32_t number) {
    VEC_EACH (part, reader->parts) {
        if (part->number != number || (reader->part && number <= reader->part->number))
            continue;
        reader->part = part;
        reader->earlier += reader->offset;
        reader->offset = 0;
        struct file_header header;
        if (!read_exactly(reader, &header, sizeof header))
            return ENDING_CUT;
        return header.checksum == reader->header->checksum ? ENDING_WHOLE : ENDING_DAMAGED;
    }
    return ENDING_CUT;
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

static struct ending read_parts(struct block_reader *reader, struct catalog *catalog,
                                event_sink sink, void *context, struct progress *progress,
                                const struct block_watcher *watcher) {
    double total = 0;
    VEC_EACH (part, reader->parts)
        total += (double)part->length;
    struct ending ending = {enter_part(reader, 0), sizeof *reader->header};
    while (ending.kind == ENDING_WHOLE &&
           (!watcher || watcher->before_block(watcher->context, reader->part->number)) &&
           (ending.kind = read_block(reader)) == ENDING_WHOLE) {
        uint32_t next_part = 0;
        enum block_outcome outcome =
            entries_read(catalog, reader->raw.items, reader->raw.count, sink, context, &next_part);
        if (outcome == BLOCK_MALFORMED)
            return (struct ending){ENDING_DAMAGED, ending.offset};
        ending.offset = reader->earlier + reader->offset;
        progress_update(progress, (double)ending.offset, total);
        if (outcome == BLOCK_WAS_LAST)
            break;
        if (outcome == BLOCK_CONTINUED)
            ending.kind = enter_part(reader, next_part);
    }
    return ending;
}

static struct ending read_source(struct source *source, struct catalog *catalog, event_sink sink,
                                 void *context, struct progress *progress,
                                 const struct block_watcher *watcher) {
    part_list parts = source->parts.count ? source->parts : parts_open(source->path);
    struct block_reader reader = {.header = &source->header, .parts = &parts};
    struct ending ending = read_parts(&reader, catalog, sink, context, progress, watcher);
    if (source->is_read_twice && ending.kind == ENDING_CUT)
        source->parts = parts;
    else if (!source->parts.count)
        parts_close(&parts);
    source->is_read_twice = false;
    if (ending.kind == ENDING_CUT && source->collector_alive)
        ending.kind = ENDING_GROWING;
    VEC_FREE(&reader.stored);
    VEC_FREE(&reader.raw);
    return ending;
}

struct ending recording_read(struct source *source, struct catalog *catalog, event_sink sink,
                             void *context, struct progress *progress) {
    return read_source(source, catalog, sink, context, progress, NULL);
}

void recording_read_while(struct source *source, struct catalog *catalog, event_sink sink,
                          void *context, const struct block_watcher *watcher) {
    read_source(source, catalog, sink, context, NULL, watcher);
}
