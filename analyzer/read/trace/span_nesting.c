#include "read/trace/span_nesting.h"

/* Spans past these bounds are left out of stacks, which would otherwise multiply without limit. */
#define OPEN_SPANS_MAX 512U
#define OUTLIVED_SPANS_MAX 8U

struct open_span {
    int64_t end;
    int64_t first_end; /* of this and those around it */
    uint32_t frame;
    uint32_t python_stack;
    uint32_t stack;
};

static uint32_t current_stack(const struct nesting *nesting) {
    return nesting->open.count ? VEC_LAST(&nesting->open)->stack : 0;
}

static void begin_scope(struct nesting *nesting, int64_t time) {
    if (nesting->scope.time && nesting->scope.time != time)
        nesting->sink(nesting->context,
                      &(struct event){.type = EVENT_SCOPE, .scope = nesting->scope});
    nesting->scope.time = time;
    nesting->scope.stack = current_stack(nesting);
}

/* A span with Python frames of its own replaces those of the spans around it. */
static void push(struct nesting *nesting, struct open_span span) {
    uint32_t stack = span.python_stack ? span.python_stack : current_stack(nesting);
    for (size_t i = 0; span.python_stack && i < nesting->open.count; i++)
        stack = import_stack(nesting->import, stack, nesting->open.items[i].frame);
    span.stack = import_stack(nesting->import, stack, span.frame);
    span.first_end =
        nesting->open.count ? MIN(span.end, VEC_LAST(&nesting->open)->first_end) : span.end;
    VEC_PUSH(&nesting->open, span);
}

static void close_until(struct nesting *nesting, int64_t time) {
    while (nesting->open.count && VEC_LAST(&nesting->open)->first_end <= time) {
        int64_t end = VEC_LAST(&nesting->open)->first_end;
        size_t count = nesting->open.count;
        while (nesting->open.count && VEC_LAST(&nesting->open)->first_end == end)
            nesting->open.count--;
        for (size_t i = nesting->open.count; i < count; i++)
            if (nesting->open.items[i].end > end)
                push(nesting, nesting->open.items[i]);
        begin_scope(nesting, end);
    }
}

static size_t count_outlived(const struct nesting *nesting, int64_t end) {
    size_t outlived = 0;
    for (size_t i = nesting->open.count; i && nesting->open.items[i - 1].first_end < end; i--)
        outlived += nesting->open.items[i - 1].end < end;
    return outlived;
}

void nesting_open(struct nesting *nesting, const struct span *span, uint32_t python_stack) {
    nesting->scope.thread = span->thread;
    close_until(nesting, span->start);
    if (span->end == span->start || nesting->open.count == OPEN_SPANS_MAX ||
        count_outlived(nesting, span->end) > OUTLIVED_SPANS_MAX)
        return;
    push(nesting,
         (struct open_span){.end = span->end, .frame = span->frame, .python_stack = python_stack});
    begin_scope(nesting, span->start);
}

static uint32_t graft(struct import *import, uint32_t base, uint32_t inner) {
    if (!inner)
        return base;
    struct stack top = import->catalog->stacks.items[inner];
    return import_stack(import, graft(import, base, top.caller), top.frame);
}

uint32_t nesting_stack_at(struct nesting *nesting, int64_t time, uint32_t inner) {
    close_until(nesting, time);
    return graft(nesting->import, current_stack(nesting), inner);
}

void nesting_finish(struct nesting *nesting) {
    close_until(nesting, END_OF_TIME);
    begin_scope(nesting, 0);
    VEC_FREE(&nesting->open);
}
