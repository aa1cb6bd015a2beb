#include "collect/fold.h"

#include "explain/analysis.h"
#include "read/recording.h"
#include "store/writer.h"

#include <unistd.h>

/* The sizes of tables where the kept parts begin. */
struct defined {
    size_t frames;
    size_t processes;
    size_t threads;
    size_t devices;
};

struct fold {
    struct analysis *analysis;
    uint32_t first_kept;
    struct writer writer;
    bool has_reached_kept;
    struct defined defined;
};

/* A device that has no more work never closes its books, so the reading ahead has a limit. */
static bool before_block(void *context, uint32_t part) {
    struct fold *fold = context;
    struct analysis *analysis = fold->analysis;
    if (part < fold->first_kept)
        return true;
    if (!fold->has_reached_kept) {
        fold->has_reached_kept = true;
        analysis_close_here(analysis);
        const struct catalog *catalog = &analysis->catalog;
        writer_copy_catalog(&fold->writer, catalog);
        fold->defined = (struct defined){catalog->frames.count, catalog->processes.count,
                                         catalog->threads.count, catalog->devices.count};
    }
    bool is_far_past = part > fold->first_kept + 1 &&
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

bool fold_recording(const char *events_path, uint32_t first_kept, int fd) {
    struct source source;
    char *problem = source_open(&source, events_path).problem;
    struct fold fold = {.analysis = analysis_create(NULL), .first_kept = first_kept};
    fold.analysis->is_for_history = true;
    writer_init_with_header(&fold.writer, &source.header);
    writer_set_file(&fold.writer, fd);
    if (!problem && source.format == FORMAT_RECORDING)
        recording_read_while(&source, &fold.analysis->catalog, analysis_add, fold.analysis,
                             &(struct block_watcher){before_block, &fold});
    if (fold.has_reached_kept) {
        analysis_finish(fold.analysis, false);
        fold.writer.catalog.history = analysis_history(fold.analysis);
        forget_later_definitions(&fold.writer.catalog.history, fold.defined);
        writer_define(&fold.writer, ENTRY_HISTORY, 0);
        writer_hand_over(&fold.writer, first_kept);
    }
    bool is_written = fold.has_reached_kept && !fold.writer.error && fsync(fd) == 0;
    writer_free(&fold.writer);
    analysis_free(fold.analysis);
    source_free(&source);
    free(problem);
    return is_written;
}
