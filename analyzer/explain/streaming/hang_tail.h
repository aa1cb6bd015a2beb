/* A hang has no gap, since no work ends it. It shows as a long tail after the last progress. */
#pragma once

#include "explain/ledger/ledger.h"
#include "results/hang.h"

#define TAIL_MIN (2 * SECOND)

/* Where a thread spent most of the tail. */
struct thread_place {
    uint32_t thread;
    uint32_t stack;
    uint32_t name; /* these three are 0 outside a call */
    uint32_t target;
    uint8_t kind;
    bool is_last_seen; /* nothing was heard from it: `stack` is that of its last call */
    int64_t ns;
};

struct tail {
    int64_t start;
    int64_t seen_from; /* later, if its first events were dropped */
    int64_t end;
    bool has_hooked_launches;
    int64_t unseen_until;
    int64_t last_submission; /* of work that is on record */
    uint32_t last_launcher;
    uint64_t unfinished_launches;
    VEC(struct call) pending;
    struct map pending_index; /* by thread */
    VEC(struct thread_place) threads;
};

void tail_note_pending(struct tail *tail, const struct call *call);

static inline bool tail_call_is_progress(const struct call *call) {
    return !call->flags && (call->kind == CALL_LAUNCH || call->kind == CALL_MEMSET ||
                            (call->kind == CALL_COPY && call->bytes > SMALL_COPY_BYTES));
}

/* Progress is work or a launch, or events that were dropped and may have been either. A hung job
 * may go on polling a value on the GPU; a stopped one is not hung. */
static inline void tail_observe(struct tail *tail, const struct event *event) {
    if (event->type == EVENT_WORK) {
        bool is_poll = event->work.kind == WORK_DOWNLOAD && event->work.size <= SMALL_COPY_BYTES;
        tail->start = MAX(tail->start, is_poll ? 0 : event->work.end);
    } else if (event->type == EVENT_CALL && tail_call_is_progress(&event->call)) {
        tail->has_hooked_launches |= !event->call.correlation;
        tail->last_launcher =
            event->call.end > tail->start ? event->call.thread : tail->last_launcher;
        tail->start = MAX(tail->start, event->call.end);
    } else if (event->type == EVENT_CALL && event->call.kind == CALL_LOST) {
        tail->start = MAX(tail->start, event->call.end);
    } else if (event->type == EVENT_UNSEEN && (event->unseen.reason == UNSEEN_DISK_CAP ||
                                               event->unseen.reason == UNSEEN_DISK_FULL ||
                                               event->unseen.reason == UNSEEN_STOPPED)) {
        tail->start = MAX(tail->start, event->unseen.end);
    } else if (event->type == EVENT_UNSEEN) {
        tail->unseen_until = MAX(tail->unseen_until, event->unseen.end);
    } else if (event->type == EVENT_PENDING) {
        tail_note_pending(tail, &event->call);
    }
}

/* Once the timeline has settled for the last time, and before it drops its events. */
void tail_examine(struct tail *tail, const struct blame *blame, const shell_list *shells,
                  int64_t watermark);

/* At any time: where a thread has been over a stretch. All zeroes if that is not known. */
struct stuck_thread tail_locate(const struct tail *tail, const struct blame *blame, uint32_t thread,
                                int64_t from, int64_t to);

struct stuck_thread tail_describe(const struct blame *blame, const struct thread_place *where);

void tail_free(struct tail *tail);
