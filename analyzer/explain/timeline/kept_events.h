/* Keeps a few stretches of a run's events as the analysis goes along, for drawing. Steps are not
 * known until the end, so it keeps the surroundings of the longest gaps, and some evenly spread. */
#pragma once

#include "explain/streaming/analysis.h"

struct kept_work {
    int64_t start;
    int64_t end;
    int64_t submitted;
    uint64_t key; /* of its marker, or 0 */
    uint32_t stream;
    uint32_t name;
    uint32_t thread;
    uint32_t stack;
    uint8_t kind;
    uint8_t flags;
    bool follows_unseen;
};

struct kept_charge {
    int64_t ns;
    uint32_t account;
};

struct kept_gap {
    int64_t start;
    int64_t end;
    uint32_t first_charge; /* in its chunk */
    uint32_t charge_count;
};

/* Some consecutive work of one device, and the gap before each piece. */
struct event_chunk {
    uint64_t number;
    int64_t start;
    int64_t end;
    int64_t longest_gap;
    VEC(struct kept_work) work;
    VEC(struct kept_gap) gaps;
    VEC(struct kept_charge) charges;
};

struct kept_device {
    VEC(struct event_chunk) chunks; /* in order; the last is being filled */
    size_t weight;                  /* of the last: about how many events its time holds */
    uint64_t stride;                /* one group of chunks in so many is kept; 0 stands for 1 */
    uint64_t last_batch;
    uint64_t breaks;
};

/* Beside the call kinds. */
enum { HOST_EVENT_SAMPLE = 64, HOST_EVENT_SCOPE, HOST_EVENT_HAND_OVER };

/* What a host thread did. */
struct host_event {
    int64_t start;
    int64_t end;
    uint32_t thread;
    uint32_t stack;
    uint32_t name;   /* of a hand-over: the waker */
    uint32_t target; /* of a hand-over: the depth */
    uint8_t kind;
};

struct kept_events {
    const struct analysis *analysis; /* only while it runs */
    VEC(struct kept_device) devices;
    VEC(struct host_event) host_events;
    VEC(int64_t) gathered_until; /* by thread: the end of its last call in `host_events` */
    int64_t settled_until;
    uint64_t batches;
    size_t work_weight;
    size_t host_events_after_pruning;
    int64_t shortest_host_event; /* briefer ones were left out for want of room */
};

/* Takes over the observer of an analysis that has had no events yet. */
struct kept_events *kept_events_attach(struct analysis *analysis);

/* Accepts NULL. */
void kept_events_free(struct kept_events *kept);
