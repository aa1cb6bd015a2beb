#include "read/trace/lost_work.h"

#include "util/text.h"

/* An operator that launches only at times, such as a cast, does not go this long without. */
#define SILENT_OPERATORS_MAX 16U
/* Each gap is checked against each hole. */
#define HOLES_MAX 1024U

struct search {
    const struct import *import;
    size_t call;
    VEC(struct hole) holes;
};

/* The first launch on a span's thread since it began, or NULL. Spans must be asked about in order.
 */
static const struct call *next_launch(struct search *search, const struct span *span) {
    for (; search->call < search->import->calls.count; search->call++) {
        const struct call *call = &search->import->calls.items[search->call];
        if (call->thread > span->thread)
            break;
        if (call->thread == span->thread && call->start >= span->start && call->kind == CALL_LAUNCH)
            return call;
    }
    return NULL;
}

static bool holds(const struct span *span, const struct call *launch) {
    return launch && launch->start < span->end;
}

static void find_silences(struct search *search) {
    const struct import *import = search->import;
    struct map launchers = {0};
    VEC_EACH (span, &import->spans)
        if (import->catalog->frames.items[span->frame].kind == FRAME_IS_OPERATOR &&
            holds(span, next_launch(search, span)))
            map_put(&launchers, span->frame, 1);
    search->call = 0;
    struct hole silence = {0};
    size_t operators = 0;
    struct span loader = {0};
    VEC_EACH (span, &import->spans) {
        const struct call *launch = next_launch(search, span);
        if (starts_with(catalog_text(import->catalog, span->name), LOADER_RANGE))
            loader = *span;
        /* A loader runs the same operators on the CPU. */
        bool in_loader = span->thread == loader.thread && span->start < loader.end;
        if (in_loader || !map_get(&launchers, span->frame) || holds(span, launch))
            continue;
        int64_t end = launch ? launch->start : END_OF_TIME;
        if (end != silence.end || span->start < silence.start) {
            silence = (struct hole){span->start, end, 0};
            operators = 0;
        }
        if (++operators == (launch ? SILENT_OPERATORS_MAX : 1))
            VEC_PUSH(&search->holes, silence);
    }
    map_free(&launchers);
}

void lost_work_play(const struct import *import, event_sink sink, void *context) {
    struct search search = {.import = import};
    bool can_tell = import->spans.count && import->has_all_operators;
    if (can_tell)
        find_silences(&search);
    if (!can_tell || search.holes.count > HOLES_MAX) {
        search.holes.count = 0;
        VEC_PUSH(&search.holes, (struct hole){.end = END_OF_TIME});
    }
    struct map told = {0};
    VEC_EACH (stream, &import->catalog->streams) {
        for (size_t i = 0; i < search.holes.count && !map_get(&told, stream->process); i++) {
            search.holes.items[i].process = stream->process;
            sink(context, &(struct event){.type = EVENT_HOLE, .hole = search.holes.items[i]});
        }
        map_put(&told, stream->process, 1);
    }
    map_free(&told);
    VEC_FREE(&search.holes);
}
