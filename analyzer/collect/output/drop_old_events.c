#include "collect/output/drop_old_events.h"

#include "job/build_report.h"
#include "read/formats.h"
#include "read/recording/recording.h"
#include "store/writer.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The sizes of tables where the kept parts begin. */
struct defined {
    size_t frames;
    size_t processes;
    size_t threads;
    size_t devices;
};

struct compaction {
    struct analysis *analysis;
    uint32_t first_kept;
    struct writer writer;
    bool has_reached_kept;
    struct defined defined;
};

/* A device that has no more work never closes its books, so the reading ahead has a limit. */
static bool before_block(void *context, uint32_t part) {
    struct compaction *compaction = context;
    struct analysis *analysis = compaction->analysis;
    if (part < compaction->first_kept)
        return true;
    if (!compaction->has_reached_kept) {
        compaction->has_reached_kept = true;
        analysis_close_here(analysis);
        const struct catalog *catalog = &analysis->catalog;
        writer_copy_catalog(&compaction->writer, catalog);
        compaction->defined = (struct defined){catalog->frames.count, catalog->processes.count,
                                               catalog->threads.count, catalog->devices.count};
    }
    bool is_far_past = part > compaction->first_kept + 1 &&
                       analysis->watermark > analysis->timeline.closes_at + 2 * SECOND;
    return !analysis_is_closed(analysis) && !is_far_past;
}

static void forget_if_undefined(uint32_t *id, size_t count) {
    *id = *id < count ? *id : 0;
}

static void forget_later_frame(void *defined, uint32_t *frame) {
    forget_if_undefined(frame, ((const struct defined *)defined)->frames);
}

/* What was defined only in the parts that were read ahead comes after the history in the file. */
static void forget_later_definitions(struct history *history, struct defined defined) {
    VEC_KEEP_IF(digest, &history->digests, digest->device < defined.devices);
    VEC_EACH (digest, &history->digests) {
        forget_if_undefined(&digest->process, defined.processes);
        forget_if_undefined(&digest->thread, defined.threads);
        digest_visit_frames(digest, forget_later_frame, &defined);
    }
}

/* Takes over the descriptor. */
static bool write_history(const char *events_path, uint32_t first_kept, int fd) {
    struct source source;
    AUTO_FREE char *problem = source_open(&source, events_path).problem;
    struct compaction compaction = {.analysis = analysis_create(NULL), .first_kept = first_kept};
    compaction.analysis->is_for_history = true;
    writer_init_with_header(&compaction.writer, &source.header);
    writer_set_file(&compaction.writer, fd);
    struct ending ending = {0};
    if (!problem && !source.trace_format)
        ending = recording_read_while(&source, &compaction.analysis->catalog, analysis_add,
                                      compaction.analysis,
                                      &(struct block_watcher){before_block, &compaction});
    /* On a full disk, the first kept part may still be empty. */
    if (ending.kind == ENDING_CUT)
        before_block(&compaction, ending.part);
    if (compaction.has_reached_kept) {
        analysis_finish(compaction.analysis, false);
        compaction.writer.catalog.history = analysis_history(compaction.analysis);
        forget_later_definitions(&compaction.writer.catalog.history, compaction.defined);
        writer_define(&compaction.writer, ENTRY_HISTORY, 0);
        VEC_EACH (spot, &compaction.analysis->blind_spots)
            if (spot->process < compaction.defined.processes)
                writer_event(&compaction.writer,
                             &(struct event){.type = EVENT_UNSEEN, .unseen = *spot});
        writer_hand_over(&compaction.writer, first_kept);
    }
    bool is_written = compaction.has_reached_kept && !compaction.writer.error;
    writer_free(&compaction.writer);
    analysis_free(compaction.analysis);
    source_free(&source);
    return is_written;
}

static bool copy_over(int from, off_t bytes, const char *path, int flags) {
    int to = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);
    if (to < 0)
        return false;
    off_t done = 0;
    while (done < bytes && sendfile(to, from, &done, (size_t)(bytes - done)) > 0)
        continue;
    bool is_whole = done == bytes && ftruncate(to, bytes) == 0 && fsync(to) == 0;
    return close(to) == 0 && is_whole;
}

/* A disk with no room for a draft needs the compaction most. It takes the place of a part that it
 * replaces. */
bool drop_old_events(const char *folder, uint32_t first_part, uint32_t first_kept) {
    AUTO_FREE char *events = join_path(folder, EVENTS_FILE);
    char *draft = join_path(folder, DRAFT_FILE);
    int memory = (int)syscall(SYS_memfd_create, "history", MFD_CLOEXEC);
    off_t bytes = memory >= 0 && write_history(events, first_kept, dup(memory))
                      ? lseek(memory, 0, SEEK_END)
                      : -1;
    bool is_written = bytes > 0 && copy_over(memory, bytes, draft, O_CREAT | O_TRUNC);
    for (uint32_t part = first_part; bytes > 0 && !is_written && part < first_kept; part++) {
        char *path = part ? format_text("%s/" PART_FILE, folder, part) : format_text("%s", events);
        struct stat status;
        is_written = stat(path, &status) == 0 && status.st_size >= bytes &&
                     copy_over(memory, bytes, path, 0);
        free(is_written ? draft : path);
        draft = is_written ? path : draft;
    }
    is_written = is_written && rename(draft, events) == 0;
    if (memory >= 0)
        close(memory);
    free(draft);
    return is_written;
}
