/* Keeps a recording under its size limit and its share of the free space. It is written in parts,
 * and a child process compacts the oldest into history, so that the rings go on being drained
 * meanwhile. */
#pragma once

#include "collect/output/disk_room.h"
#include "collect/output/folder.h"
#include "store/writer.h"

struct disk_cap {
    int64_t host_bytes;
    struct disk_room room;
    int64_t bytes;       /* that this collector may take just now */
    bool is_low;         /* the free space decides that */
    uint32_t first_part; /* that still has its events */
    VEC(int64_t) closed; /* the sizes of the parts from there up to the one being written */
    int64_t history_bytes;

    pid_t compactor; /* the process; 0 if there is none */
    int verdict;     /* a pipe from it */
    uint32_t first_kept;
    int64_t retry_at;
    int64_t paused_from; /* the watermark when events began to be dropped; 0 if they are not */
    enum unseen_reason pause_reason;
    int64_t written_until;
    unsigned shortfall; /* the number in SHORTFALL_FILE; 0 if there is none */
};

/* After each drain. */
void disk_cap_enforce(struct disk_cap *cap, struct writer *writer, const struct folder *folders,
                      int64_t watermark);

/* Before each watermark: records the stretch in which events are being dropped, if they are. */
void disk_cap_note_pause(const struct disk_cap *cap, struct writer *writer);

/* Once the writer has finished. Abandons any compaction under way. `folder` is the collector's own.
 */
void disk_cap_finish(struct disk_cap *cap, const struct writer *writer, const char *folder);
