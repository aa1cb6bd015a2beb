#include "explain/timeline/excerpt_rows.h"

#include "explain/ledger/tally.h"

#define STREAM_ROWS_MAX 4U
/* A shorter stretch between two calls is left blank. */
#define BETWEEN_MIN (100 * MICROSECOND)

typedef VEC(const struct reel_work *) work_list;

struct studio studio_open(const struct reel *reel, const struct analysis *concluded,
                          uint32_t device) {
    struct studio studio = {reel, concluded, device, .labels = {.concluded = concluded}};
    VEC_EXTEND(&studio.doings, 1);
    return studio;
}

void studio_free(struct studio *studio) {
    gap_labels_free(&studio->labels);
    VEC_FREE(&studio->doings);
    map_free(&studio->index);
}

uint32_t clip_doing(struct studio *studio, struct doing doing, uint32_t stack) {
    doing.site = classify_site(&studio->concluded->traits, stack);
    if (doing.kind == DOING_CODE)
        doing.innermost = studio->concluded->catalog.stacks.items[stack].frame;
    else if (!doing.site)
        doing.site = traits_of(&studio->concluded->traits, stack)->label;
    uint64_t key = hash_words(
        hash_words(pair_key(doing.name, doing.target), pair_key(doing.site, doing.innermost)),
        pair_key(doing.kind, (uint32_t)doing.detail << 1 | doing.is_estimated));
    uint32_t id = map_get(&studio->index, key);
    if (!id)
        map_put(&studio->index, key, id = (uint32_t)VEC_PUSH(&studio->doings, doing));
    return id;
}

uint32_t clip_work_doing(struct studio *studio, const struct reel_work *work) {
    return clip_doing(studio,
                      (struct doing){.kind = DOING_WORK,
                                     .detail = work->kind,
                                     .name = work->name,
                                     .is_estimated = (work->flags & WORK_ESTIMATED) != 0},
                      work->stack);
}

static const struct reel_device *kept_of(const struct studio *studio) {
    return &studio->reel->devices.items[studio->device];
}

/* With the work that ends the last gap. */
static work_list find_work(const struct studio *studio, struct shot shot) {
    work_list found = {0};
    VEC_EACH (take, &kept_of(studio)->takes) {
        VEC_EACH (work, &take->work) {
            if (work->end >= shot.start)
                VEC_PUSH(&found, work);
            if (work->start >= shot.end)
                return found;
        }
    }
    return found;
}

static void add_streams(struct studio *studio, struct clip *clip, const work_list *all) {
    struct tally tally = {0};
    VEC_EACH (work, all)
        if ((*work)->start < clip->shot.end)
            tally_add(&tally, (*work)->stream, (*work)->end - (*work)->start + 1);
    size_t count = MIN(tally.entries.count, STREAM_ROWS_MAX);
    bool has_more = tally.entries.count > count;
    struct tally_entry busiest[STREAM_ROWS_MAX];
    tally_finish(&tally, busiest, STREAM_ROWS_MAX);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&clip->rows, (struct clip_row){
                                  ROW_OF_STREAM,
                                  .id = has_more && i + 1 == count ? 0 : (uint32_t)busiest[i].key});
    for (size_t i = 0; count && i < all->count; i++) {
        const struct reel_work *work = all->items[i];
        size_t row = 0;
        while (row + 1 < count && clip->rows.items[row].id != work->stream)
            row++;
        if (work->start < clip->shot.end && (work->end > clip->shot.start))
            VEC_PUSH(&clip->rows.items[row].slices,
                     (struct segment){work->start, work->end, work->end - work->start, 1,
                                      clip_work_doing(studio, work)});
    }
}

static void add_gap(struct studio *studio, struct clip *clip, const struct take *take,
                    const struct reel_gap *kept) {
    const struct accounts *accounts = &studio->concluded->accounts;
    VEC(struct charge) charges = {0};
    struct clip_gap gap = {0};
    for (uint32_t i = 0; i < kept->charge_count; i++) {
        struct reel_charge charge = take->charges.items[kept->first_charge + i];
        if (charge.account >= accounts->list.count)
            continue;
        gap.is_copy |= accounts->list.items[charge.account].activity == ACTIVITY_COPY_IN_FLIGHT;
        VEC_PUSH(&charges, (struct charge){charge.account, {.ns = charge.ns}});
    }
    gap.label = gap_labels_describe(&studio->labels,
                                    &(struct idle_stretch){studio->device, kept->start, kept->end,
                                                           charges.items, charges.count});
    VEC_FREE(&charges);
    VEC_PUSH(&clip->idle, (struct segment){kept->start, kept->end, kept->end - kept->start, 1,
                                           (uint32_t)VEC_PUSH(&clip->gaps, gap)});
}

static const struct reel_work *find_copy(const work_list *all, size_t next, int64_t end) {
    for (size_t i = next; i > 0 && next - i < QUEUE_DEPTH; i--)
        if (is_transfer(all->items[i - 1]->kind) && all->items[i - 1]->end >= end)
            return all->items[i - 1];
    return NULL;
}

static void explain_gaps(struct studio *studio, struct clip *clip, const work_list *all,
                         const mark_list *hand_overs) {
    VEC_EACH (slice, &clip->idle) {
        struct clip_gap *gap = &clip->gaps.items[slice->doing];
        size_t next = VEC_SEARCH(work, all, (*work)->start >= slice->end);
        const struct reel_work *work = gap->is_copy        ? find_copy(all, next, slice->end)
                                       : next < all->count ? all->items[next]
                                                           : NULL;
        if (!work || slice->count > 1)
            continue;
        gap->work = clip_work_doing(studio, work);
        if (gap->is_copy || !work->thread)
            continue;
        int64_t submitted = MIN(MAX(work->submitted, slice->start), slice->end);
        gap->queued_ns = slice->end - submitted;
        clip_add_chain(clip, gap, hand_overs, work->thread, slice->start, submitted);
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

static void merge_gaps(struct clip_gap *total, const struct clip_gap *next) {
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        total->label.causes[cause] += next->label.causes[cause];
    total->label.cause = largest_cause(total->label.causes);
    total->label.site = (struct site){0};
}

/* `gaps` is NULL for any other row. */
static void merge_slices(segment_list *slices, int64_t resolution, struct clip_gap *gaps) {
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
            merge_gaps(&gaps[last->doing], &gaps[slice->doing]);
        else if (slice->ns > longest)
            last->doing = slice->doing;
        longest = MAX(longest, slice->ns);
        last->end = MAX(last->end, slice->end);
        last->ns += slice->ns;
        last->count++;
    }
    slices->count = count;
}

static bool is_drawn(const struct studio *studio, const struct segment *slice) {
    return studio->doings.items[slice->doing].kind != DOING_BETWEEN || slice->ns >= BETWEEN_MIN;
}

/* 0 if all fits. */
static int64_t choose_resolution(const struct studio *studio, const struct clip *clip,
                                 size_t slices_max) {
    int64_t resolution = 0;
    VEC(segment_list) drawn = {0};
    VEC_EXTEND(&drawn, clip->rows.count);
    for (size_t row = 0; row < drawn.count; row++)
        VEC_EACH (slice, &clip->rows.items[row].slices)
            if (is_drawn(studio, slice))
                VEC_PUSH(&drawn.items[row], *slice);
    for (; resolution < clip->shot.end - clip->shot.start;
         resolution = MAX(resolution * 3 / 2, MICROSECOND)) {
        size_t count = count_merged(&clip->idle, resolution);
        VEC_EACH (row, &drawn)
            count += count_merged(row, resolution);
        if (count <= slices_max)
            break;
    }
    VEC_EACH (row, &drawn)
        VEC_FREE(row);
    VEC_FREE(&drawn);
    return resolution;
}

static int compare_marks(const void *left, const void *right) {
    const struct mark *a = left;
    const struct mark *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

static int compare_starts(const void *left, const void *right) {
    return COMPARE(((const struct mark *)left)->start, ((const struct mark *)right)->start);
}

struct clip clip_make(struct studio *studio, struct shot shot, size_t slices_max) {
    struct clip clip = {.shot = shot};
    work_list work = find_work(studio, shot);
    add_streams(studio, &clip, &work);
    VEC_EACH (take, &kept_of(studio)->takes)
        VEC_EACH (gap, &take->gaps)
            if (gap->start < shot.end && gap->end > shot.start)
                add_gap(studio, &clip, take, gap);
    mark_list marks = {0};
    mark_list hand_overs = {0};
    VEC_EACH (mark, &studio->reel->marks) {
        mark_list *list = mark->kind == MARK_HAND_OVER ? &hand_overs : &marks;
        int64_t reach = mark->kind == MARK_HAND_OVER ? 0 : SAMPLE_REACH;
        if (mark->start < shot.end + reach && mark->end >= shot.start - reach)
            VEC_PUSH(list, *mark);
    }
    VEC_SORT(&marks, compare_marks);
    VEC_SORT(&hand_overs, compare_starts);
    clip_add_threads(studio, &clip, &marks, &hand_overs);

    /* Chains are told from the threads' slices before those are merged. */
    int64_t resolution = choose_resolution(studio, &clip, slices_max);
    merge_slices(&clip.idle, resolution, clip.gaps.items);
    explain_gaps(studio, &clip, &work, &hand_overs);
    VEC_EACH (row, &clip.rows) {
        VEC_KEEP_IF(slice, &row->slices, is_drawn(studio, slice));
        merge_slices(&row->slices, resolution, NULL);
    }
    clip.resolution = MAX(resolution, studio->reel->shortest_mark);
    VEC_FREE(&work);
    VEC_FREE(&marks);
    VEC_FREE(&hand_overs);
    return clip;
}

void clip_free(struct clip *clip) {
    VEC_EACH (row, &clip->rows)
        VEC_FREE(&row->slices);
    VEC_FREE(&clip->rows);
    VEC_FREE(&clip->idle);
    VEC_FREE(&clip->gaps);
    VEC_FREE(&clip->links);
}
