#include "explain/timeline/excerpt_parts.h"

#include "util/tally.h"

/* A waker or a doing with less than this part of a link's time is not worth a line. */
#define LINK_SHARE 0.1

/* 0 if the thread is not shown. */
static uint32_t find_row(const struct excerpt *excerpt, uint32_t thread) {
    for (uint32_t row = 0; row < excerpt->rows.count; row++)
        if (excerpt->rows.items[row].role != ROW_OF_STREAM && excerpt->rows.items[row].id == thread)
            return row + 1;
    return 0;
}

static void tally_actions(struct tally *tally, const segment_list *slices, int64_t from,
                          int64_t to) {
    for (size_t i = VEC_SEARCH(slice, slices, slice->end > from);
         i < slices->count && slices->items[i].start < to; i++) {
        const struct segment *slice = &slices->items[i];
        tally_add(tally, slice->action, MIN(slice->end, to) - MAX(slice->start, from));
    }
}

static void add_link(struct excerpt *excerpt, uint32_t row, const host_event_list *spans) {
    struct chain_link link = {.row = row};
    struct tally tally = {0};
    VEC_EACH (span, spans) {
        link.ns += span->end - span->start;
        tally_actions(&tally, &excerpt->rows.items[row].slices, span->start, span->end);
    }
    struct tally_entry largest[LINK_ACTIONS];
    tally_finish(&tally, largest, LINK_ACTIONS);
    for (size_t i = 0; i < LINK_ACTIONS; i++) {
        if (i && (double)largest[i].ns < LINK_SHARE * (double)link.ns)
            break;
        link.actions[i].action = (uint32_t)largest[i].key;
        link.actions[i].ns = largest[i].ns;
    }
    VEC_PUSH(&excerpt->links, link);
}

/* Puts in `spans` the times that a thread passed on to its chief waker, and returns that and their
 * sum. A thread that drives two GPUs hands the same time over twice. */
static struct tally_entry follow(host_event_list *spans, const host_event_list *hand_overs,
                                 uint32_t thread, uint32_t depth, int64_t from, int64_t to) {
    struct tally wakers = {0};
    spans->count = 0;
    for (size_t i = VEC_SEARCH(host_event, hand_overs, host_event->start >= from);
         i < hand_overs->count && hand_overs->items[i].start < to; i++) {
        struct host_event span = hand_overs->items[i];
        span.start = MAX(span.start, spans->count ? VEC_LAST(spans)->end : from);
        span.end = MIN(span.end, to);
        if (span.thread != thread || span.target != depth || span.end <= span.start)
            continue;
        VEC_PUSH(spans, span);
        tally_add(&wakers, span.name, span.end - span.start);
    }
    struct tally_entry waker = tally_largest(&wakers);
    VEC_KEEP_IF(span, spans, span->name == waker.key);
    return waker;
}

void excerpt_add_chain(struct excerpt *excerpt, struct excerpt_gap *gap,
                       const host_event_list *hand_overs, uint32_t thread, int64_t from,
                       int64_t to) {
    gap->first_link = (uint32_t)excerpt->links.count;
    AUTO_FREE host_event_list spans = {0};
    VEC_PUSH(&spans, (struct host_event){.start = from, .end = to});
    for (uint32_t row = find_row(excerpt, thread);
         row && from < to && gap->link_count < CHAIN_LINKS_MAX; row = find_row(excerpt, thread)) {
        add_link(excerpt, row - 1, &spans);
        struct tally_entry waker = follow(&spans, hand_overs, thread, gap->link_count++, from, to);
        if ((double)waker.ns < LINK_SHARE * (double)VEC_LAST(&excerpt->links)->ns)
            break;
        thread = (uint32_t)waker.key;
    }
}
