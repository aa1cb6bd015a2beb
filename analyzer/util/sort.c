#include "util/sort.h"

#include "util/memory.h"

#include <string.h>

/* An item that belongs at most this far back is moved there, rather than start a new run. */
#define INSERTION_REACH 8U
/* Each run on the stack is over twice as long as the next. */
#define RUNS_MAX 66U

struct sorter {
    char *items;
    size_t size;
    int (*compare)(const void *, const void *);
    char *spare;
    size_t spare_count;
};

static char *item_at(const struct sorter *sorter, size_t index) {
    return sorter->items + index * sorter->size;
}

static char *set_aside(struct sorter *sorter, size_t first, size_t count) {
    if (!sorter->spare || count > sorter->spare_count) {
        sorter->spare_count = MAX(count, 2 * sorter->spare_count);
        sorter->spare = reallocate(sorter->spare, sorter->spare_count, sorter->size);
    }
    return memcpy(sorter->spare, item_at(sorter, first), count * sorter->size);
}

/* Returns the end of the run that begins at `first`. */
static size_t form_run(struct sorter *sorter, size_t first, size_t count) {
    for (size_t next = first + 1; next < count; next++) {
        size_t place = next;
        for (; place > first &&
               sorter->compare(item_at(sorter, place - 1), item_at(sorter, next)) > 0;
             place--)
            if (next - place == INSERTION_REACH)
                return next;
        if (place == next)
            continue;
        const char *moved = set_aside(sorter, next, 1);
        memmove(item_at(sorter, place + 1), item_at(sorter, place), (next - place) * sorter->size);
        memcpy(item_at(sorter, place), moved, sorter->size);
    }
    return count;
}

/* What already lies before all of the second run, or after all of the first, is not touched. */
static void merge_runs(struct sorter *sorter, size_t first, size_t second, size_t end) {
    for (size_t high = second; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (sorter->compare(item_at(sorter, middle), item_at(sorter, second)) > 0)
            high = middle;
        else
            first = middle + 1;
    }
    const size_t size = sorter->size;
    const char *left = set_aside(sorter, first, second - first);
    const char *left_end = left + (second - first) * size;
    const char *right = item_at(sorter, second);
    const char *right_end = item_at(sorter, end);
    char *out = item_at(sorter, first);
    for (; left < left_end && right < right_end; out += size) {
        const char **from = sorter->compare(left, right) > 0 ? &right : &left;
        memcpy(out, *from, size);
        *from += size;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

void sort_items(void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *)) {
    struct sorter sorter = {.items = items, .size = size, .compare = compare};
    size_t starts[RUNS_MAX];
    size_t runs = 0;
    for (size_t end = 0; end < count;) {
        starts[runs++] = end;
        end = form_run(&sorter, end, count);
        for (; runs > 1 && (end == count ||
                            starts[runs - 1] - starts[runs - 2] <= 2 * (end - starts[runs - 1]));
             runs--)
            merge_runs(&sorter, starts[runs - 2], starts[runs - 1], end);
    }
    free(sorter.spare);
}
