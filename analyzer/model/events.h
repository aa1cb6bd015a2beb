/* What happened, in no particular order between one watermark and the next. */
#ifndef GPUWHY_MODEL_EVENTS_H
#define GPUWHY_MODEL_EVENTS_H

#include "format.h"
#include "util/time.h"

#include <stdbool.h>

/* Beside format.h's call kinds and flags. */
enum {
    CALL_LOST = 48, /* a stretch in which `count` of a thread's calls were dropped */
};
enum {
    CALL_STANDARD_STREAM = 2, /* on stdout or stderr, wherever that leads */
    CALL_UNFINISHED = 4,      /* the process ended inside it */
};

struct call {
    int64_t start;
    int64_t end;
    uint64_t object; /* the address waited on, or the inode of a pipe or socket */
    uint64_t bytes;
    uint32_t thread;
    uint32_t stack;
    uint32_t name;
    uint32_t target;
    uint32_t count;
    uint32_t correlation; /* nonzero when CUPTI saw the call */
    uint8_t kind;
    uint8_t flags;
    uint8_t work_kind; /* of what it submitted; filled in by the timeline */
};

/* The call behind a piece of work; filled in by the timeline. `thread` is 0 if none was recorded.
 */
struct submission {
    int64_t start;
    int64_t end;
    uint32_t thread;
    uint32_t stack;
};

struct work {
    int64_t start;
    int64_t end;
    uint64_t size; /* blocks of a kernel, else bytes */
    uint32_t stream;
    uint32_t name;
    uint32_t correlation;
    uint32_t runtime_correlation;
    uint32_t block_threads;
    uint8_t kind;
    uint8_t flags;
    struct submission submission;
};

static inline bool is_transfer(unsigned work_kind) {
    return work_kind == WORK_UPLOAD || work_kind == WORK_DOWNLOAD;
}

struct sample {
    int64_t time;
    uint32_t thread;
    uint32_t stack;
};

/* A stretch in which some of a process's device records were dropped. */
struct hole {
    int64_t start;
    int64_t end;
    uint32_t process;
};

enum event_type { EVENT_CALL, EVENT_WORK, EVENT_SAMPLE, EVENT_HOLE, EVENT_WATERMARK };

struct event {
    enum event_type type;
    union {
        struct call call;
        struct work work;
        struct sample sample;
        struct hole hole;
        int64_t watermark; /* all work submitted before this has been seen, or is lost */
    };
};

typedef void (*event_sink)(void *context, const struct event *event);

#endif
