#include "model/lane.h"

static int compare_calls(const void *left, const void *right) {
    const struct call *a = left;
    const struct call *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->correlation, b->correlation);
}

static int compare_samples(const void *left, const void *right) {
    return COMPARE(((const struct sample *)left)->time, ((const struct sample *)right)->time);
}

static void absorb(struct call *outer, const struct call *inner) {
    outer->end = MAX(outer->end, inner->end);
    if (!call_is_cuda(outer->kind))
        return;
    if (!outer->stack)
        outer->stack = inner->stack;
    if (!call_is_cuda(inner->kind))
        return;
    if (!outer->correlation)
        outer->correlation = inner->correlation;
    if (!outer->name)
        outer->name = inner->name;
    outer->flags |= outer->kind == inner->kind ? inner->flags & CALL_FAILED : 0;
}

/* A hooked call and CUPTI's record of it end microseconds apart, and must be merged together. */
static size_t count_ready(const call_list *arrived, int64_t until) {
    size_t ready = 0;
    size_t group = 0;
    int64_t group_end = 0;
    for (; ready < arrived->count; ready++) {
        const struct call *call = &arrived->items[ready];
        if (call->start >= group_end)
            group = ready;
        group_end = MAX(group_end, call->end);
        if (group_end >= until)
            return group;
    }
    return ready;
}

void lane_merge(struct lane *lane, int64_t until, lane_observer observe, void *context) {
    VEC_SORT(&lane->samples, compare_samples);
    VEC_SORT(&lane->arrived, compare_calls);
    size_t ready = count_ready(&lane->arrived, until);
    if (!ready)
        return;
    /* A long call arrives late, so the new ones may reach back among the old. */
    call_list old = {0};
    size_t kept = lane_first_call(lane, lane->arrived.items[0].start);
    for (size_t i = kept; i < lane->calls.count; i++)
        VEC_PUSH(&old, lane->calls.items[i]);
    lane->calls.count = kept;

    const struct call *unseen_launch = NULL;
    for (size_t next_old = 0, next_new = 0; next_old < old.count || next_new < ready;) {
        bool is_new = next_old == old.count ||
                      (next_new < ready &&
                       compare_calls(&lane->arrived.items[next_new], &old.items[next_old]) < 0);
        const struct call *call =
            is_new ? &lane->arrived.items[next_new++] : &old.items[next_old++];
        if (lane->calls.count && call->start < VEC_LAST(&lane->calls)->end) {
            absorb(VEC_LAST(&lane->calls), call);
        } else {
            if (unseen_launch)
                observe(context, unseen_launch, lane->calls.count - 1);
            unseen_launch = is_new && call->kind == CALL_LAUNCH ? call : NULL;
            VEC_PUSH(&lane->calls, *call);
        }
        if (call->correlation)
            unseen_launch = NULL;
        if (call->correlation && is_new)
            observe(context, call, lane->calls.count - 1);
    }
    if (unseen_launch)
        observe(context, unseen_launch, lane->calls.count - 1);
    VEC_DROP_FIRST(&lane->arrived, ready);
    VEC_FREE(&old);
}

size_t lane_first_call(const struct lane *lane, int64_t time) {
    return VEC_SEARCH(call, &lane->calls, call->end > time);
}

size_t lane_first_sample(const struct lane *lane, int64_t time) {
    return VEC_SEARCH(sample, &lane->samples, sample->time >= time);
}

size_t lane_scopes_begun(const struct lane *lane, int64_t time) {
    return VEC_SEARCH(scope, &lane->scopes, scope->time > time);
}

uint32_t lane_scope_stack(const struct lane *lane, size_t begun) {
    return begun && begun <= lane->scopes.count ? lane->scopes.items[begun - 1].stack : 0;
}

const struct call *lane_call_before(const struct lane *lane, size_t index) {
    return index ? &lane->calls.items[index - 1] : &lane->retired;
}

void lane_free(struct lane *lane) {
    VEC_FREE(&lane->calls);
    VEC_FREE(&lane->arrived);
    VEC_FREE(&lane->samples);
    VEC_FREE(&lane->scopes);
}
