#include "store/writer.h"

#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 1
/* Past this, events from before the job touched a GPU are dropped; they explain no idle time. */
#define UNWRITTEN_BYTES_MAX (16U << 20)

static void start_blocks(struct writer *writer) {
    writer->definitions.count = 0;
    writer->events.count = 0;
    writer->definition_coder =
        (struct coder){.catalog = &writer->catalog, .output = &writer->definitions};
    writer->event_coder = (struct coder){.catalog = &writer->catalog, .output = &writer->events};
}

static void start_file(struct writer *writer) {
    VEC_EXTEND(&writer->unwritten, sizeof writer->header);
    memcpy(writer->unwritten.items, &writer->header, sizeof writer->header);
}

void writer_init_with_header(struct writer *writer, const struct file_header *header) {
    *writer = (struct writer){.header = *header,
                              .fd = -1,
                              .compressor = ZSTD_createCCtx(),
                              .block_bytes = WRITER_BLOCK_BYTES,
                              .unwritten_max = UNWRITTEN_BYTES_MAX};
    catalog_init(&writer->catalog);
    start_blocks(writer);
    start_file(writer);
}

void writer_init(struct writer *writer, const char *job) {
    struct file_header header = {.version = FILE_VERSION,
                                 .start_realtime = clock_ns(CLOCK_REALTIME),
                                 .start_monotonic = now_ns()};
    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    snprintf(header.job, sizeof header.job, "%s", job);
    gethostname(header.host, sizeof header.host - 1);
    header.checksum = file_header_checksum(&header);
    writer_init_with_header(writer, &header);
}

void writer_free(struct writer *writer) {
    catalog_free(&writer->catalog);
    map_free(&writer->strings);
    map_free(&writer->frames);
    map_free(&writer->stacks);
    VEC_FREE(&writer->definitions);
    VEC_FREE(&writer->events);
    VEC_FREE(&writer->unwritten);
    ZSTD_freeCCtx(writer->compressor);
    if (writer->fd >= 0)
        close(writer->fd);
}

void writer_halt(struct writer *writer, int error) {
    writer->error = error;
    writer->is_halted = true;
}

static void add_block(struct writer *writer, const byte_list *raw) {
    if (!raw->count || writer->is_halted)
        return;
    struct block_header header = {.raw_bytes = (uint32_t)raw->count};
    size_t bound = ZSTD_compressBound(raw->count);
    VEC_RESERVE(&writer->unwritten, writer->unwritten.count + sizeof header + bound);
    uint8_t *block = writer->unwritten.items + writer->unwritten.count;
    size_t stored = writer->compressor
                        ? ZSTD_compressCCtx(writer->compressor, block + sizeof header, bound,
                                            raw->items, raw->count, COMPRESSION_LEVEL)
                        : (size_t)-1;
    if (ZSTD_isError(stored)) {
        writer_halt(writer, ENOMEM);
        return;
    }
    header.stored_bytes = (uint32_t)stored;
    header.checksum = block_checksum(&header, block + sizeof header);
    memcpy(block, &header, sizeof header);
    writer->unwritten.count += sizeof header + stored;
}

/* What the disk refuses is kept for the next try. */
static void write_out(struct writer *writer) {
    if (writer->is_halted)
        return;
    size_t done = 0;
    for (writer->error = 0; done < writer->unwritten.count && !writer->error;) {
        ssize_t written =
            write(writer->fd, writer->unwritten.items + done, writer->unwritten.count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            writer->error = errno;
    }
    writer->file_bytes += (int64_t)done;
    VEC_DROP_FIRST(&writer->unwritten, done);
}

/* Definitions go first, so that a cut between the two leaves no event with a dangling number. */
void writer_flush(struct writer *writer) {
    size_t before = writer->unwritten.count;
    add_block(writer, &writer->definitions);
    writer->definition_bytes += (int64_t)(writer->unwritten.count - before);
    if (writer->fd >= 0 || writer->unwritten.count < writer->unwritten_max)
        add_block(writer, &writer->events);
    start_blocks(writer);
    if (writer->fd >= 0)
        write_out(writer);
}

void writer_set_file(struct writer *writer, int fd) {
    if (writer->fd >= 0) {
        if (close(writer->fd) != 0)
            writer_halt(writer, errno);
        writer->file_bytes = 0;
        start_file(writer);
    }
    writer->fd = fd;
    writer_flush(writer);
}

void writer_define(struct writer *writer, enum entry_tag tag, uint32_t id) {
    entries_write_definition(&writer->definition_coder, tag, id);
    if (writer->definitions.count >= writer->block_bytes)
        writer_flush(writer);
}

void writer_event(struct writer *writer, const struct event *event) {
    if (writer->drops_detail && event->type != EVENT_WATERMARK && event->type != EVENT_UNSEEN)
        return;
    entries_write_event(&writer->event_coder, event);
    if (writer->events.count >= writer->block_bytes)
        writer_flush(writer);
}

void writer_copy_catalog(struct writer *writer, const struct catalog *catalog) {
    /* Writing checks nothing, and changes nothing. */
    struct coder coder = {.catalog = (struct catalog *)catalog, .output = &writer->definitions};
    for (enum entry_tag tag = ENTRY_STRING; tag <= ENTRY_FACTS; tag++) {
        for (uint32_t id = 1; id < entries_table_size(catalog, tag); id++) {
            entries_write_definition(&coder, tag, id);
            if (writer->definitions.count >= writer->block_bytes)
                writer_flush(writer);
        }
    }
}

bool writer_hand_over(struct writer *writer, uint32_t next_part) {
    writer_flush(writer);
    if (writer->error)
        return false;
    off_t length = writer->file_bytes;
    entries_write_continued(&writer->event_coder, next_part);
    writer_flush(writer);
    if (!writer->error)
        return true;
    writer->unwritten.count = 0;
    writer->file_bytes = length;
    if (ftruncate(writer->fd, length) != 0 || lseek(writer->fd, length, SEEK_SET) < 0)
        writer_halt(writer, errno);
    return false;
}

void writer_finish(struct writer *writer) {
    entries_write_end(&writer->event_coder);
    writer_flush(writer);
    if (writer->fd >= 0 && close(writer->fd) != 0 && !writer->error)
        writer->error = errno;
    writer->fd = -1;
}

uint32_t writer_string(struct writer *writer, const char *text) {
    size_t length = strlen(text);
    uint64_t key = hash_bytes(text, length);
    uint32_t id = length ? map_get(&writer->strings, key) : 0;
    if (length && !id) {
        id = WRITER_ADD(writer, ENTRY_STRING, strings, copy_bytes(text, length));
        map_put(&writer->strings, key, id);
    }
    return id;
}

uint32_t writer_frame(struct writer *writer, struct frame frame) {
    uint64_t key = hash_bytes(&frame, sizeof frame);
    uint32_t id = map_get(&writer->frames, key);
    if (!id) {
        id = WRITER_ADD(writer, ENTRY_FRAME, frames, frame);
        map_put(&writer->frames, key, id);
    }
    return id;
}

uint32_t writer_stack(struct writer *writer, uint32_t caller, uint32_t frame) {
    uint32_t id = map_get(&writer->stacks, pair_key(caller, frame));
    if (!id) {
        id = WRITER_ADD(writer, ENTRY_STACK, stacks, (struct stack){caller, frame});
        map_put(&writer->stacks, pair_key(caller, frame), id);
    }
    return id;
}
