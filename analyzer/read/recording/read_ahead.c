#include "read/recording/read_ahead.h"

#include "util/pipeline.h"

#include <sched.h>

#define SLOTS 3U
/* A collector's blocks are smaller. A larger one could decode to a great many events. */
#define DECODED_BYTES_MAX (2U << 20)

/* CUPTI's records come out of order. The rest keep theirs, and hold the watermark, so come last. */
enum { TRACED_CALLS, WORK, REST, KINDS };

struct slot {
    VEC(struct event) events[KINDS];
    byte_list raw; /* instead, if the block has definitions, which the analysis's catalog needs */
    bool has_next;
    struct ending ending;
};

struct read_ahead {
    struct block_reader *reader;
    struct catalog catalog; /* the thread's own, to check numbers against */
    struct pipeline pipeline;
    struct slot slots[SLOTS];
};

struct filling {
    struct slot *slot;
    const struct block_reader *reader;
};

static void keep_event(void *context, const struct event *event) {
    const struct filling *filling = context;
    size_t kind = event->type == EVENT_WORK                              ? WORK
                  : event->type == EVENT_CALL && event->call.correlation ? TRACED_CALLS
                                                                         : REST;
    if (filling->reader->raw.count <= DECODED_BYTES_MAX)
        VEC_PUSH(&filling->slot->events[kind], *event);
}

DEFINE_ORDER(compare_calls, struct event, COMPARE(a->call.start, b->call.start))

DEFINE_ORDER(compare_work, struct event, COMPARE(a->work.start, b->work.start))

static bool fill(void *context, size_t number) {
    struct read_ahead *ahead = context;
    struct slot *slot = &ahead->slots[number];
    const byte_list *raw = &ahead->reader->raw;
    uint64_t definitions = ahead->catalog.definitions_read;
    slot->has_next = blocks_next(ahead->reader, &ahead->catalog, keep_event,
                                 &(struct filling){slot, ahead->reader}, &slot->ending);
    if (definitions == ahead->catalog.definitions_read && raw->count <= DECODED_BYTES_MAX) {
        VEC_SORT(&slot->events[TRACED_CALLS], compare_calls);
        VEC_SORT(&slot->events[WORK], compare_work);
        return slot->has_next;
    }
    for (size_t kind = 0; kind < KINDS; kind++)
        slot->events[kind].count = 0;
    VEC_APPEND(&slot->raw, raw->items, raw->count);
    return slot->has_next;
}

struct read_ahead *read_ahead_start(struct block_reader *reader) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < 2)
        return NULL;
    struct read_ahead *ahead = allocate(sizeof *ahead);
    ahead->reader = reader;
    catalog_init(&ahead->catalog);
    ahead->pipeline = (struct pipeline){.fill = fill, .context = ahead, .slots = SLOTS};
    pipeline_start(&ahead->pipeline);
    return ahead;
}

bool read_ahead_next(struct read_ahead *ahead, struct catalog *catalog, event_sink sink,
                     void *context, struct ending *ending) {
    struct slot *slot = &ahead->slots[pipeline_next(&ahead->pipeline)];
    uint32_t next_part = 0;
    if (slot->raw.count)
        entries_read(catalog, slot->raw.items, slot->raw.count, sink, context, &next_part);
    slot->raw.count = 0;
    for (size_t kind = 0; kind < KINDS; kind++) {
        VEC_EACH (event, &slot->events[kind])
            sink(context, event);
        slot->events[kind].count = 0;
    }
    *ending = slot->ending;
    return slot->has_next;
}

void read_ahead_finish(struct read_ahead *ahead) {
    pipeline_stop(&ahead->pipeline);
    for (struct slot *slot = ahead->slots; slot < ahead->slots + SLOTS; slot++) {
        for (size_t kind = 0; kind < KINDS; kind++)
            VEC_FREE(&slot->events[kind]);
        VEC_FREE(&slot->raw);
    }
    catalog_free(&ahead->catalog);
    free(ahead);
}
