#include "read/recording/blocks.h"

#include <unistd.h>
#include <zstd.h>

/* A frame's header, and the first of the pieces that zstd unpacks whole. */
#define FRAME_START_BYTES (ZSTD_BLOCKSIZE_MAX + 64U)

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
    reader->ending.part = number;
    reader->ending.part_offset = sizeof(struct file_header);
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
    return !reader->part                    ? ENDING_CUT
           : number <= reader->part->number ? ENDING_DAMAGED
                                            : ENDING_PART_MISSING;
}

enum ending_kind blocks_load(struct block_reader *reader) {
    struct block_header header;
    reader->raw.count = 0;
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
    if (ZSTD_decompress(reader->raw.items, header.raw_bytes, reader->stored.items,
                        header.stored_bytes) != header.raw_bytes)
        return ENDING_DAMAGED;
    reader->raw.count = header.raw_bytes;
    return ENDING_WHOLE;
}

/* -1 if it cannot be unpacked. */
static int first_byte(const void *frame, size_t bytes) {
    uint8_t byte = 0;
    ZSTD_outBuffer out = {&byte, 1, 0};
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (stream)
        ZSTD_decompressStream(stream, &out, &(ZSTD_inBuffer){frame, bytes, 0});
    ZSTD_freeDStream(stream);
    return out.pos ? byte : -1;
}

bool blocks_skip_events(struct block_reader *reader) {
    int64_t offset = reader->offset;
    struct block_header header = {0};
    bool skips = read_exactly(reader, &header, sizeof header);
    int64_t end = reader->offset + header.stored_bytes;
    size_t start_bytes = MIN(header.stored_bytes, FRAME_START_BYTES);
    VEC_RESERVE(&reader->stored, start_bytes);
    skips = skips && end < reader->part->length &&
            read_exactly(reader, reader->stored.items, start_bytes) &&
            first_byte(reader->stored.items, start_bytes) >= ENTRY_CALL;
    reader->offset = skips ? end : offset;
    return skips;
}

bool blocks_start(struct block_reader *reader, const struct file_header *header,
                  const part_list *parts) {
    *reader = (struct block_reader){.header = header, .parts = parts};
    reader->ending.offset = sizeof *header;
    reader->ending.kind = enter_part(reader, 0);
    return reader->ending.kind == ENDING_WHOLE;
}

static bool pass_on(struct block_reader *reader, struct catalog *catalog, event_sink sink,
                    void *context) {
    uint32_t next_part = 0;
    enum block_outcome outcome =
        entries_read(catalog, reader->raw.items, reader->raw.count, sink, context, &next_part);
    if (outcome == BLOCK_MALFORMED) {
        reader->ending.kind = ENDING_DAMAGED;
        return false;
    }
    reader->ending.offset = reader->earlier + reader->offset;
    reader->ending.part_offset = reader->offset;
    if (outcome == BLOCK_CONTINUED)
        reader->ending.kind = enter_part(reader, next_part);
    return outcome != BLOCK_WAS_LAST && reader->ending.kind == ENDING_WHOLE;
}

bool blocks_next(struct block_reader *reader, struct catalog *catalog, event_sink sink,
                 void *context, struct ending *ending) {
    reader->ending.kind = blocks_load(reader);
    bool has_next = reader->ending.kind == ENDING_WHOLE && pass_on(reader, catalog, sink, context);
    *ending = reader->ending;
    return has_next;
}

void blocks_free(struct block_reader *reader) {
    VEC_FREE(&reader->stored);
    VEC_FREE(&reader->raw);
}
