#include "explain/streaming/kernel_totals.h"

#include "model/collective.h"

/* Slices are merged once there are this many tallies, unless that would leave too few slices. */
#define TALLIES_WANTED 16384U
#define SLICES_MIN 32U
/* As many as any chip runs at once. */
#define RUNNING_MAX 128U

static uint32_t find_kernel(struct kernel_totals *books, const struct catalog *catalog,
                            const struct work *work, uint32_t frame, bool is_narrow) {
    bool is_graph = work->kind == WORK_GRAPH;
    struct map *numbers = &books->kernel_numbers[is_narrow];
    uint64_t key = pair_key(is_graph ? UINT32_MAX : work->name, frame);
    uint32_t number = map_get(numbers, key);
    if (!number) {
        struct kernel kernel = {.frame = frame, .role = KERNEL_IS_GRAPH};
        if (!is_graph) {
            const char *name = catalog_text(catalog, work->name);
            kernel.name = work->name;
            kernel.role = collective_operation(name) ? KERNEL_COMMUNICATES : KERNEL_COMPUTES;
        }
        number = (uint32_t)VEC_PUSH(&books->kernels, kernel) + 1;
        map_put(numbers, key, number);
    }
    return number - 1;
}

struct load kernel_totals_load_of(struct kernel_totals *books, const struct catalog *catalog,
                                  const struct chip *chip, const struct work *work,
                                  uint32_t frame) {
    struct fit fit = {.coverage = 1, .occupancy = 1};
    bool is_shaped = chip_fit(chip, work_shape(work), &fit);
    double lanes = is_shaped ? MIN((double)work->block_threads / WARP_THREADS, 1) : 1;
    double reach = fit.coverage * lanes;
    uint32_t kernel = find_kernel(books, catalog, work, frame, reach <= NARROW_SHARE);
    return (struct load){.kernel = kernel,
                         .communicates = books->kernels.items[kernel].role == KERNEL_COMMUNICATES,
                         .is_shaped = is_shaped,
                         .coverage = fit.coverage,
                         .occupancy = fit.occupancy,
                         .reach = reach};
}

void fill_sums_add(struct fill_sums *total, const struct fill_sums *more) {
    total->ns += more->ns;
    total->shaped_ns += more->shaped_ns;
    total->coverage_ns += more->coverage_ns;
    total->occupancy_ns += more->occupancy_ns;
    total->narrow_ns += more->narrow_ns;
}

void kernel_tally_add(struct kernel_tally *total, const struct kernel_tally *more) {
    if (more->launches && (!total->launches || more->longest_ns > total->longest_ns)) {
        total->longest_ns = more->longest_ns;
        total->longest = more->longest;
    }
    total->launches += more->launches;
    total->replayed += more->replayed;
    total->threads += more->threads;
    fill_sums_add(&total->sums, &more->sums);
}

static inline void add_time(struct fill_sums *sums, double ns, const struct load *load) {
    sums->ns += ns;
    sums->shaped_ns += load->is_shaped ? ns : 0;
    sums->coverage_ns += ns * load->coverage;
    sums->occupancy_ns += ns * load->occupancy;
}

__attribute__((noinline)) static size_t add_tally(struct kernel_totals *books, uint32_t kernel) {
    return VEC_PUSH(&books->tallies, (struct kernel_tally){.kernel = kernel});
}

/* The kernel's tally in the last slice. */
static inline struct kernel_tally *open_tally(struct kernel_totals *books, uint32_t kernel) {
    size_t *place = &books->kernels.items[kernel].tally;
    if (*place < VEC_LAST(&books->slices)->first_tally || *place >= books->tallies.count ||
        books->tallies.items[*place].kernel != kernel)
        *place = add_tally(books, kernel);
    return &books->tallies.items[*place];
}

size_t kernel_totals_slice_end(const struct kernel_totals *books, size_t slice) {
    return slice + 1 < books->slices.count ? books->slices.items[slice + 1].first_tally
                                           : books->tallies.count;
}

static bool reaches(const struct kernel_totals *books, const struct slice *slice, int64_t time) {
    return (uint64_t)time - (uint64_t)slice->start <= books->slice_ns;
}

static size_t count_after_merging(const struct kernel_totals *books) {
    size_t count = 0;
    const struct slice *first = NULL;
    VEC_EACH (slice, &books->slices) {
        if (!first || !reaches(books, first, slice->last_start)) {
            first = slice;
            count++;
        }
    }
    return count;
}

static void merge_slices(struct kernel_totals *books) {
    while (count_after_merging(books) > books->slices.count / 2)
        books->slice_ns = books->slice_ns * 2 + 1;
    struct kernel_totals old = {.tallies = {books->tallies.items, books->tallies.count, 0},
                                .slices = {books->slices.items, books->slices.count, 0}};
    /* In place: the new lists never overtake the old. */
    books->tallies.count = books->slices.count = 0;
    for (size_t i = 0; i < old.slices.count; i++) {
        struct slice slice = old.slices.items[i];
        size_t end = kernel_totals_slice_end(&old, i);
        if (!i || !reaches(books, VEC_LAST(&books->slices), slice.last_start))
            VEC_PUSH(&books->slices,
                     (struct slice){.start = slice.start, .first_tally = books->tallies.count});
        struct slice *merged = VEC_LAST(&books->slices);
        merged->last_start = slice.last_start;
        merged->communication_ns += slice.communication_ns;
        fill_sums_add(&merged->together, &slice.together);
        for (size_t j = slice.first_tally; j < end; j++) {
            struct kernel_tally tally = old.tallies.items[j];
            kernel_tally_add(open_tally(books, tally.kernel), &tally);
        }
    }
}

__attribute__((noinline)) static void open_slice(struct kernel_totals *books, int64_t start) {
    if (books->tallies.count >= TALLIES_WANTED && books->slices.count >= 2UL * SLICES_MIN)
        merge_slices(books);
    VEC_PUSH(&books->slices, (struct slice){.start = start, .first_tally = books->tallies.count});
}

static void combine(struct load *total, const struct load *more) {
    total->is_shaped &= more->is_shaped;
    total->coverage = MIN(total->coverage + more->coverage, 1);
    total->occupancy = MIN(total->occupancy + more->occupancy, 1);
    total->reach += more->reach;
}

/* Books the time until the first of several kernels ends, or else until `time`. */
__attribute__((noinline)) static void book_overlap(struct kernel_totals *books, int64_t time) {
    struct load together = {.is_shaped = true};
    size_t computing = 0;
    VEC_EACH (running, &books->running) {
        time = MIN(time, running->end);
        computing += !running->load.communicates;
        if (!running->load.communicates)
            combine(&together, &running->load);
    }
    struct slice *slice = VEC_LAST(&books->slices);
    double ns = (double)(time - books->swept_until);
    if (computing)
        add_time(&slice->together, ns, &together);
    else
        slice->communication_ns += ns;
    /* Beside a collective, a narrow kernel may hold nothing up. */
    if (together.reach <= NARROW_SHARE && computing == books->running.count) {
        slice->together.narrow_ns += ns;
        VEC_EACH (running, &books->running)
            open_tally(books, running->load.kernel)->sums.narrow_ns += ns / (double)computing;
    }
    books->swept_until = time;
    VEC_KEEP_IF(running, &books->running, running->end > time);
}

/* The usual case of the above, made quick. */
static inline void book_alone(struct kernel_totals *books, const struct running_kernel *running) {
    struct slice *slice = VEC_LAST(&books->slices);
    double ns = (double)(running->end - books->swept_until);
    if (running->load.communicates) {
        slice->communication_ns += ns;
        return;
    }
    add_time(&slice->together, ns, &running->load);
    if (running->load.reach <= NARROW_SHARE) {
        slice->together.narrow_ns += ns;
        open_tally(books, running->load.kernel)->sums.narrow_ns += ns;
    }
}

static inline void sweep(struct kernel_totals *books, int64_t time) {
    while (books->running.count && books->swept_until < time) {
        if (books->running.count > 1 || books->running.items->end > time) {
            book_overlap(books, time);
        } else {
            book_alone(books, books->running.items);
            books->running.count = 0;
        }
    }
    books->swept_until = time;
}

static void start_running(struct kernel_totals *books, int64_t end, const struct load *load) {
    if (books->running.count < RUNNING_MAX) {
        VEC_PUSH(&books->running, (struct running_kernel){end, *load});
        return;
    }
    /* This errs towards a fuller chip. */
    struct running_kernel *last = VEC_LAST(&books->running);
    last->end = MAX(last->end, end);
    last->load.communicates = false;
    combine(
        &last->load,
        &(struct load){.is_shaped = load->is_shaped, .coverage = 1, .occupancy = 1, .reach = 1});
}

void kernel_totals_add(struct kernel_totals *books, const struct work *work,
                       const struct load *load) {
    int64_t start = MAX(work->start, books->swept_until);
    sweep(books, start);
    if (!books->slices.count || !reaches(books, VEC_LAST(&books->slices), start))
        open_slice(books, start);
    VEC_LAST(&books->slices)->last_start = start;
    struct kernel_tally *tally = open_tally(books, load->kernel);
    int64_t ns = work->end - work->start;
    if (!tally->launches++ || ns > tally->longest_ns) {
        tally->longest_ns = ns;
        tally->longest = work_shape(work);
    }
    tally->replayed += work->kind == WORK_GRAPH ||
                       (work->correlation && work->correlation == books->last_correlation);
    books->last_correlation = work->correlation;
    tally->threads += (double)work->size * work->block_threads;
    add_time(&tally->sums, (double)ns, load);
    if (work->end > start)
        start_running(books, work->end, load);
}

void kernel_totals_close(struct kernel_totals *books) {
    int64_t end = books->swept_until;
    VEC_EACH (running, &books->running)
        end = MAX(end, running->end);
    sweep(books, end);
}

void kernel_totals_free(struct kernel_totals *books) {
    VEC_FREE(&books->kernels);
    for (size_t i = 0; i < COUNT_OF(books->kernel_numbers); i++)
        map_free(&books->kernel_numbers[i]);
    VEC_FREE(&books->tallies);
    VEC_FREE(&books->slices);
    VEC_FREE(&books->running);
}
