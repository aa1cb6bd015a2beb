#include "read/recording/recording.h"

#include "probe/collector_socket.h"
#include "read/recording/read_ahead.h"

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
    if (header->version < FILE_VERSION_OLDEST)
        return format_text("the recording has format version %u, and this gpuwhy reads from "
                           "version %u on; record the job again",
                           header->version, FILE_VERSION_OLDEST);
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

/* A missing part is taken to be as long as the one before it. */
static int64_t count_unread(const part_list *parts, struct ending ending) {
    int64_t bytes = 0;
    int64_t previous = 0;
    VEC_EACH (part, parts) {
        bytes += part->number < ending.part
                     ? 0
                     : part->length - (part->number == ending.part ? ending.part_offset : 0);
        previous = part->number < ending.part ? part->length : previous;
    }
    return MAX(bytes, 0) + (ending.kind == ENDING_PART_MISSING ? previous : 0);
}

static struct ending read_source(struct source *source, struct catalog *catalog, event_sink sink,
                                 void *context, struct progress *progress,
                                 const struct block_watcher *watcher) {
    part_list parts = source->parts.count ? source->parts : parts_open(source->path);
    struct ending ending = read_parts(source, &parts, catalog, sink, context, progress, watcher);
    if (ending.kind != ENDING_WHOLE) {
        ending.unread_bytes = count_unread(&parts, ending);
        ending.unwritten_ns = parts_shortfall(source->path);
    }
    /* A collector that runs may have begun that part since the others were opened. */
    if (ending.kind == ENDING_PART_MISSING && parts_has(source->path, ending.part))
        ending = (struct ending){.kind = ENDING_CUT, .offset = ending.offset, .part = ending.part};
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

struct ending recording_read_while(struct source *source, struct catalog *catalog, event_sink sink,
                                   void *context, const struct block_watcher *watcher) {
    return read_source(source, catalog, sink, context, NULL, watcher);
}

bool recording_has_gpu_work(const struct source *source, char **title) {
    part_list parts = parts_open(source->path);
    struct catalog catalog;
    catalog_init(&catalog);
    struct block_reader reader;
    struct ending ending;
    for (bool has_next = blocks_start(&reader, &source->header, &parts);
         has_next && catalog.devices.count <= 1;)
        has_next = blocks_skip_events(&reader) ||
                   blocks_next(&reader, &catalog, ignore_event, NULL, &ending);
    bool has_work = catalog.devices.count > 1;
    if (title)
        *title = format_text("%s", catalog_job_title(&catalog));
    blocks_free(&reader);
    catalog_free(&catalog);
    parts_close(&parts);
    return has_work;
}
