#include "read/recording.h"

#include "collect/socket.h"
#include "read/read_ahead.h"

#define CATCH_UP_WAIT_MS 10000
#define READ_AHEAD_BYTES 200000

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

static struct ending read_parts(const struct source *source, const part_list *parts,
                                struct catalog *catalog, event_sink sink, void *context,
                                struct progress *progress, const struct block_watcher *watcher) {
    double total = 0;
    VEC_EACH (part, parts)
        total += (double)part->length;
    catalog->format_version = source->header.version;
    struct block_reader reader;
    bool has_next = blocks_start(&reader, &source->header, parts);
    struct ending ending = reader.ending;
    struct read_ahead *ahead =
        has_next && !watcher && total >= READ_AHEAD_BYTES ? read_ahead_start(&reader) : NULL;
    while (has_next && (!watcher || watcher->before_block(watcher->context, reader.part->number))) {
        has_next = ahead ? read_ahead_next(ahead, catalog, sink, context, &ending)
                         : blocks_next(&reader, catalog, sink, context, &ending);
        progress_update(progress, (double)ending.offset, total);
    }
    if (ahead)
        read_ahead_finish(ahead);
    blocks_free(&reader);
    return ending;
}

static struct ending read_source(struct source *source, struct catalog *catalog, event_sink sink,
                                 void *context, struct progress *progress,
                                 const struct block_watcher *watcher) {
    part_list parts = source->parts.count ? source->parts : parts_open(source->path);

    struct ending ending = read_parts(source, &parts, catalog, sink, context, progress, watcher);
    if (source->is_read_twice && ending.kind == ENDING_CUT)
        source->parts = parts;
    else if (!source->parts.count)
        parts_close(&parts);
    source->is_read_twice = false;
    if (ending.kind == ENDING_CUT && source->collector_alive)
        ending.kind = ENDING_GROWING;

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
