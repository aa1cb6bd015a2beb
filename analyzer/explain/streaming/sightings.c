#include "explain/streaming/sightings.h"

#include "util/time.h"

#define SPACING_MIN (15 * MILLISECOND)
#define SPACINGS_IN_AGE 200
#define SIGHTINGS_MAX (1U << 16)

void sightings_observe(struct sightings *sightings, const struct event *event) {
    bool is_call = event->type == EVENT_CALL;
    if ((is_call ? event->call.end - event->call.start < SPACING_MIN
                 : event->type != EVENT_SAMPLE) ||
        sightings->list.count == SIGHTINGS_MAX)
        return;
    struct sample seen =
        is_call ? (struct sample){event->call.end, event->call.thread, event->call.stack}
                : event->sample;
    VEC_EXTEND(&sightings->threads, (size_t)seen.thread + 1);
    struct sighted_thread *thread = &sightings->threads.items[seen.thread];
    thread->first = thread->first ? thread->first : seen.time;
    int64_t spacing = MAX((seen.time - thread->first) / SPACINGS_IN_AGE, SPACING_MIN);
    if (!seen.stack ||
        (seen.time < thread->next && !(is_call && event->call.end - event->call.start >= spacing)))
        return;
    VEC_PUSH(&sightings->list, seen);
    thread->next = seen.time + spacing;
}

void sightings_free(struct sightings *sightings) {
    VEC_FREE(&sightings->list);
    VEC_FREE(&sightings->threads);
}
