#include "explain/ledger/submissions.h"

#include "explain/ledger/ledger.h"
#include "util/text.h"

#define PART_ORDERS (1U << 14)
#define PARTS_MAX 8U
#define PART_PIECES (1U << 17)
/* CUDA stages a pageable upload of up to this size without waiting for the stream. */
#define STAGED_BYTES (64U << 10)

struct entry {
    int64_t key;
    const struct work *work;
};

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left;
    const struct entry *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->work, b->work);
}

static void free_excerpt(struct excerpt *excerpt) {
    VEC_FREE(&excerpt->orders);
    VEC_FREE(&excerpt->pieces);
}

static void thin_out(struct script *script) {
    script->stride = MAX(script->stride, 1) * 2;
    size_t kept = 0;
    VEC_EACH (excerpt, &script->excerpts) {
        if (excerpt->part % script->stride)
            free_excerpt(excerpt);
        else
            script->excerpts.items[kept++] = *excerpt;
    }
    script->excerpts.count = kept;
}

static size_t part_orders(const struct script *script) {
    return PART_ORDERS / MAX(script->part_divisor, 1);
}

static struct excerpt *current_excerpt(const struct script *script) {
    bool is_kept = script->excerpts.count && VEC_LAST(&script->excerpts)->part + 1 == script->parts;
    return is_kept ? VEC_LAST(&script->excerpts) : NULL;
}

/* NULL if the next order is not kept. */
static struct excerpt *next_excerpt(struct script *script) {
    const struct excerpt *current = current_excerpt(script);
    size_t divisor = MAX(script->part_divisor, 1);
    if (!script->parts || script->is_broken || script->orders_in_part >= part_orders(script) ||
        (current && current->pieces.count * divisor >= PART_PIECES)) {
        uint64_t part = script->parts++;
        script->orders_in_part = 0;
        if (part % MAX(script->stride, 1) == 0 && script->excerpts.count == PARTS_MAX)
            thin_out(script);
        if (part % MAX(script->stride, 1) == 0)
            VEC_PUSH(&script->excerpts,
                     (struct excerpt){.part = part, .follows_break = script->is_broken});
        script->is_broken = false;
    }
    script->orders_in_part++;
    return current_excerpt(script);
}

/* Between one wait or launch and the next, the order of the host's pieces makes no difference. */
static void merge_pieces(struct script *script, piece_list *pieces, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < pieces->count; i++) {
        struct piece piece = pieces->items[i];
        VEC_EXTEND(&script->positions, (size_t)piece.account + 1);
        size_t earlier = script->positions.items[piece.account];
        if (!piece.flags && earlier >= first && earlier < kept &&
            pieces->items[earlier].account == piece.account) {
            pieces->items[earlier].end += piece.end - piece.start;
            continue;
        }
        script->positions.items[piece.account] = (uint32_t)kept;
        pieces->items[kept++] = piece;
        first = piece.flags ? kept : first;
    }
    pieces->count = kept;
}

static bool call_waits_for_copy(const struct blame *blame, const struct work *work) {
    const struct submission *submission = &work->submission;
    if (!is_transfer(work->kind) || work->start >= submission->end)
        return false;
    if (work->flags & (WORK_PAGEABLE | WORK_MEMORY_UNKNOWN))
        return work->kind == WORK_DOWNLOAD || work->size > STAGED_BYTES;
    const struct lane *lane = &blame->timeline->lanes.items[submission->thread];
    size_t index = lane_first_call(lane, submission->start);
    return index < lane->calls.count &&
           !contains(catalog_text(blame->timeline->catalog, lane->calls.items[index].name),
                     "Async");
}

static void tell_host(struct script *script, struct blame *blame, struct excerpt *excerpt,
                      const struct work *work, struct order *order) {
    const struct submission *submission = &work->submission;
    int64_t *told = &script->told_until.items[order->process];
    bool waits = call_waits_for_copy(blame, work) && submission->start >= *told;
    order->issued = MAX(*told, waits ? submission->start
                                     : MAX(submission->start, MIN(submission->end, work->start)));
    order->returned = waits ? submission->end : 0;
    if (excerpt && *told && *told < order->issued) {
        struct gap_charges gap = {.set = &script->charges,
                                  .pieces = &excerpt->pieces,
                                  .is_long = order->issued - *told >= DISPATCH_GAP_MAX,
                                  .ends_with_upload = work->kind == WORK_UPLOAD};
        size_t first = excerpt->pieces.count;
        blame_thread(blame, &gap, submission->thread, *told, order->issued);
        merge_pieces(script, &excerpt->pieces, first);
    }
    *told = MAX(order->issued, order->returned);
}

static void add_order(struct script *script, struct blame *blame, const struct work *work) {
    uint32_t thread = work->submission.thread;
    struct excerpt *excerpt = next_excerpt(script);
    struct order order = {.start = work->start,
                          .end = work->end,
                          .stream = work->stream,
                          .process = blame->timeline->catalog->streams.items[work->stream].process};
    order.is_aside = thread && !script->launches.items[thread] &&
                     thread != blame->main_threads.items[order.process];
    if (thread && !order.is_aside)
        tell_host(script, blame, excerpt, work, &order);
    else if (thread)
        order.issued = MIN(work->submission.end, work->start);
    if (!excerpt)
        return;
    if (is_transfer(work->kind)) {
        struct account account;
        ledger_describe_work(&account, blame, work, ACTIVITY_COPY_IN_FLIGHT);
        const struct submission *call = &work->submission;
        order.account = 1 + blame_book(blame, &script->charges, &account,
                                       (struct amount){work->end - work->start, 1, 0}, thread,
                                       call->start, call->end);
    }
    order.pieces_end = (uint32_t)excerpt->pieces.count;
    VEC_PUSH(&excerpt->orders, order);
}

static bool passes_over(const struct script *script, size_t count) {
    uint64_t stride = MAX(script->stride, 1);
    uint64_t parts_to_next = (stride - script->parts % stride) % stride;
    size_t orders = script->orders_in_part + count + part_orders(script) / 4;
    return script->parts && !script->is_broken && !current_excerpt(script) &&
           orders <= (parts_to_next + 1) * part_orders(script);
}

/* The work that follows this is not kept either, and finds where the host had got to by itself. */
static void pass_over(struct script *script, const struct work *work, size_t count) {
    for (size_t i = 0; i < count; i++)
        script->launches.items[work[i].submission.thread] |= !is_transfer(work[i].kind);
    size_t orders = script->orders_in_part + count;
    script->parts += orders / part_orders(script);
    script->orders_in_part = (uint32_t)(orders % part_orders(script));
}

void script_add(struct script *script, struct blame *blame, const struct work *work, size_t count) {
    const struct catalog *catalog = blame->timeline->catalog;
    VEC_EXTEND(&script->told_until, catalog->processes.count);
    VEC_EXTEND(&script->launches, catalog->threads.count);
    if (passes_over(script, count)) {
        pass_over(script, work, count);
        return;
    }
    VEC(struct entry) entries = {0};
    int64_t key = 0;
    for (size_t i = 0; i < count; i++) {
        /* Work with no launch on record keeps its place behind the work that started before it. */
        key = work[i].submission.thread ? work[i].submission.start : key;
        VEC_PUSH(&entries, (struct entry){key, &work[i]});
        script->launches.items[work[i].submission.thread] |= !is_transfer(work[i].kind);
    }
    VEC_SORT(&entries, compare_entries);
    VEC_EACH (entry, &entries)
        add_order(script, blame, entry->work);
    VEC_FREE(&entries);
}

void script_break(struct script *script) {
    script->is_broken = true;
    script->told_until.count = 0;
}

void script_free(struct script *script) {
    VEC_EACH (excerpt, &script->excerpts)
        free_excerpt(excerpt);
    VEC_FREE(&script->excerpts);
    charge_set_free(&script->charges);
    VEC_FREE(&script->told_until);
    VEC_FREE(&script->launches);
    VEC_FREE(&script->positions);
}

void script_forget(struct script *script) {
    script_free(script);
    *script = (struct script){0};
}
