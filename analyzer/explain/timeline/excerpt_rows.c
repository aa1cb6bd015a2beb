#include "explain/timeline/excerpt_rows.h"

#include "explain/timeline/excerpt_parts.h"
#include "util/tally.h"

#define STREAM_ROWS_MAX 4U
/* A shorter stretch between two calls is left blank. */
#define BETWEEN_MIN (100 * MICROSECOND)

typedef VEC(const struct kept_work *) work_list;

static const struct kept_device *kept_of(const struct excerpt_builder *builder) {
    return &builder->kept->devices.items[builder->device];
}

/* With the work that ends the last gap. */
static work_list find_work(const struct excerpt_builder *builder, struct excerpt_span span) {
    work_list found = {0};
    VEC_EACH (chunk, &kept_of(builder)->chunks) {
        VEC_EACH (work, &chunk->work) {
            if (work->end >= span.start)
                VEC_PUSH(&found, work);
            if (work->start >= span.end)
                return found;
        }
    }
    return found;
}

static void add_streams(struct excerpt_builder *builder, struct excerpt *excerpt,
                        const work_list *all) {
    struct tally tally = {0};
    VEC_EACH (work, all)
        if ((*work)->start < excerpt->span.end)
            tally_add(&tally, (*work)->stream, (*work)->end - (*work)->start + 1);
    size_t count = MIN(tally.entries.count, STREAM_ROWS_MAX);
    bool has_more = tally.entries.count > count;
    struct tally_entry busiest[STREAM_ROWS_MAX];
    tally_finish(&tally, busiest, STREAM_ROWS_MAX);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&excerpt->rows,
                 (struct excerpt_row){ROW_OF_STREAM, .id = has_more && i + 1 == count
                                                               ? 0
                                                               : (uint32_t)busiest[i].key});
    for (size_t i = 0; count && i < all->count; i++) {
        const struct kept_work *work = all->items[i];
        size_t row = 0;
        while (row + 1 < count && excerpt->rows.items[row].id != work->stream)
            row++;
        if (work->start < excerpt->span.end && (work->end > excerpt->span.start))
            VEC_PUSH(&excerpt->rows.items[row].slices,
                     (struct segment){work->start, work->end, work->end - work->start, 1,
                                      excerpt_work_action(builder, work)});
    }
}

static void add_gap(struct excerpt_builder *builder, struct excerpt *excerpt,
                    const struct event_chunk *chunk, const struct kept_gap *kept) {
    const struct accounts *accounts = &builder->concluded->accounts;
    AUTO_FREE VEC(struct charge) charges = {0};
    struct excerpt_gap gap = {0};
    for (uint32_t i = 0; i < kept->charge_count; i++) {
        struct kept_charge charge = chunk->charges.items[kept->first_charge + i];
        if (charge.account >= accounts->list.count)
            continue;
        gap.is_copy |= accounts->list.items[charge.account].activity == ACTIVITY_COPY_IN_FLIGHT;
        VEC_PUSH(&charges, (struct charge){charge.account, {.ns = charge.ns}});
    }
    gap.label = gap_labels_describe(&builder->labels,
                                    &(struct idle_stretch){builder->device, kept->start, kept->end,
                                                           charges.items, charges.count});
    VEC_PUSH(&excerpt->idle, (struct segment){kept->start, kept->end, kept->end - kept->start, 1,
                                              (uint32_t)VEC_PUSH(&excerpt->gaps, gap)});
}

static const struct kept_work *find_copy(const work_list *all, size_t next, int64_t end) {
    for (size_t i = next; i > 0 && next - i < QUEUE_DEPTH; i--)
        if (is_transfer(all->items[i - 1]->kind) && all->items[i - 1]->end >= end)
            return all->items[i - 1];
    return NULL;
}

static void explain_gaps(struct excerpt_builder *builder, struct excerpt *excerpt,
                         const work_list *all, const host_event_list *hand_overs) {
    VEC_EACH (slice, &excerpt->idle) {
        struct excerpt_gap *gap = &excerpt->gaps.items[slice->action];
        size_t next = VEC_SEARCH(work, all, (*work)->start >= slice->end);
        const struct kept_work *work = gap->is_copy        ? find_copy(all, next, slice->end)
                                       : next < all->count ? all->items[next]
                                                           : NULL;
        if (!work || slice->count > 1)
            continue;
        gap->work = excerpt_work_action(builder, work);
        if (gap->is_copy || !work->thread)
            continue;
        int64_t submitted = MIN(MAX(work->submitted, slice->start), slice->end);
        gap->queued_ns = slice->end - submitted;
        excerpt_add_chain(excerpt, gap, hand_overs, work->thread, slice->start, submitted);
    }
}

static bool joins(const struct segment *last, const struct segment *next, int64_t resolution) {
    return next->end - last->start <= resolution;
}

static size_t count_merged(const segment_list *slices, int64_t resolution) {
    size_t count = 0;
    const struct segment *first = NULL;
    VEC_EACH (slice, slices) {
        if (!first || !joins(first, slice, resolution)) {
            first = slice;
            count++;
        }
    }
    return count;
}

static void merge_gaps(struct excerpt_gap *total, const struct excerpt_gap *next) {
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        total->label.causes[cause] += next->label.causes[cause];
    total->label.cause = largest_cause(total->label.causes);
    total->label.site = (struct site){0};
}

/* `gaps` is NULL for any other row. */
static void merge_slices(segment_list *slices, int64_t resolution, struct excerpt_gap *gaps) {
    size_t count = 0;
    int64_t longest = 0;
    VEC_EACH (slice, slices) {
        struct segment *last = count ? &slices->items[count - 1] : NULL;
        if (!last || !joins(last, slice, resolution)) {
            longest = slice->ns;
            slices->items[count++] = *slice;
            continue;
        }
        if (gaps)
            merge_gaps(&gaps[last->action], &gaps[slice->action]);
        else if (slice->ns > longest)
            last->action = slice->action;
        longest = MAX(longest, slice->ns);
        last->end = MAX(last->end, slice->end);
        last->ns += slice->ns;
        last->count++;
    }
    slices->count = count;
}

static bool is_drawn(const struct excerpt_builder *builder, const struct segment *slice) {
    return builder->actions.items[slice->action].kind != ACTION_BETWEEN || slice->ns >= BETWEEN_MIN;
}

/* 0 if all fits. */
static int64_t choose_resolution(const struct excerpt_builder *builder,
                                 const struct excerpt *excerpt, size_t slices_max) {
    int64_t resolution = 0;
    AUTO_FREE VEC(segment_list) drawn = {0};
    VEC_EXTEND(&drawn, excerpt->rows.count);
    for (size_t row = 0; row < drawn.count; row++)
        VEC_EACH (slice, &excerpt->rows.items[row].slices)
            if (is_drawn(builder, slice))
                VEC_PUSH(&drawn.items[row], *slice);
    for (; resolution < excerpt->span.end - excerpt->span.start;
         resolution = MAX(resolution * 3 / 2, MICROSECOND)) {
        size_t count = count_merged(&excerpt->idle, resolution);
        VEC_EACH (row, &drawn)
            count += count_merged(row, resolution);
        if (count <= slices_max)
            break;
    }
    VEC_EACH (row, &drawn)
        VEC_FREE(row);
    return resolution;
}

DEFINE_ORDER(compare_host_events, struct host_event,
             COMPARE(a->thread, b->thread) ?: COMPARE(a->start, b->start))

DEFINE_ORDER(compare_starts, struct host_event, COMPARE(a->start, b->start))

struct excerpt excerpt_make(struct excerpt_builder *builder, struct excerpt_span span,
                            size_t slices_max) {
    struct excerpt excerpt = {.span = span};
    AUTO_FREE work_list work = find_work(builder, span);
    add_streams(builder, &excerpt, &work);
    VEC_EACH (chunk, &kept_of(builder)->chunks)
        VEC_EACH (gap, &chunk->gaps)
            if (gap->start < span.end && gap->end > span.start)
                add_gap(builder, &excerpt, chunk, gap);
    AUTO_FREE host_event_list host_events = {0};
    AUTO_FREE host_event_list hand_overs = {0};
    VEC_EACH (host_event, &builder->kept->host_events) {
        host_event_list *list =
            host_event->kind == HOST_EVENT_HAND_OVER ? &hand_overs : &host_events;
        int64_t reach = host_event->kind == HOST_EVENT_HAND_OVER ? 0 : SAMPLE_REACH;
        if (host_event->start < span.end + reach && host_event->end >= span.start - reach)
            VEC_PUSH(list, *host_event);
    }
    VEC_SORT(&host_events, compare_host_events);
    VEC_SORT(&hand_overs, compare_starts);
    excerpt_add_threads(builder, &excerpt, &host_events, &hand_overs);

    /* Chains are told from the threads' slices before those are merged. */
    int64_t resolution = choose_resolution(builder, &excerpt, slices_max);
    merge_slices(&excerpt.idle, resolution, excerpt.gaps.items);
    explain_gaps(builder, &excerpt, &work, &hand_overs);
    VEC_EACH (row, &excerpt.rows) {
        VEC_KEEP_IF(slice, &row->slices, is_drawn(builder, slice));
        merge_slices(&row->slices, resolution, NULL);
    }
    excerpt.resolution = MAX(resolution, builder->kept->shortest_host_event);
    return excerpt;
}
