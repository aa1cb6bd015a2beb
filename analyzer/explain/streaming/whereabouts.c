#include "explain/streaming/whereabouts.h"

#include "util/time.h"

#define SPACING_MIN (15 * MILLISECOND)
#define SPACINGS_IN_AGE 200
#define SIGHTINGS_MAX (1U << 16)

void whereabouts_observe(struct whereabouts *whereabouts, const struct event *event) {
    bool is_call = event->type == EVENT_CALL;
    if ((is_call ? event->call.end - event->call.start < SPACING_MIN
                 : event->type != EVENT_SAMPLE) ||
        whereabouts->list.count == SIGHTINGS_MAX)
        return;
    struct sample seen =
        is_call ? (struct sample){event->call.end, event->call.thread, event->call.stack}
                : event->sample;
    VEC_EXTEND(&whereabouts->threads, (size_t)seen.thread + 1);
    struct sighted_thread *thread = &whereabouts->threads.items[seen.thread];
    thread->first = thread->first ? thread->first : seen.time;
    int64_t spacing = MAX((seen.time - thread->first) / SPACINGS_IN_AGE, SPACING_MIN);
    if (!seen.stack ||
        (seen.time < thread->next && !(is_call && event->call.end - event->call.start >= spacing)))
        return;
    VEC_PUSH(&whereabouts->list, seen);
    thread->next = seen.time + spacing;
}

void whereabouts_free(struct whereabouts *whereabouts) {
    VEC_FREE(&whereabouts->list);
    VEC_FREE(&whereabouts->threads);
}
