/* Growable arrays of any type. All zeroes is an empty one. */
#pragma once

#include "util/memory.h"
#include "util/sort.h"

#include <string.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

static inline __attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity,
                                                              size_t wanted, size_t size) {
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity * 2 + 4);
    return reallocate(items, *capacity, size);
}

/* Not sizeof *items, which linters mistake for an error when the items are pointers. */
#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))
#define VEC_RESERVE(vec, wanted)                                                                   \
    ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, wanted, VEC_ITEM_SIZE(vec)))
#define VEC_PUSH(vec, ...)                                                                         \
    (VEC_RESERVE(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++)

#define VEC_APPEND(vec, first, added)                                                              \
    do {                                                                                           \
        size_t added_ = (added);                                                                   \
        VEC_RESERVE(vec, (vec)->count + added_);                                                   \
        if (added_)                                                                                \
            memcpy((vec)->items + (vec)->count, first, added_ * VEC_ITEM_SIZE(vec));               \
        (vec)->count += added_;                                                                    \
    } while (0)

/* Extends with zeroes to at least `wanted` items. */
#define VEC_EXTEND(vec, wanted)                                                                    \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (wanted_ > (vec)->count) {                                                              \
            VEC_RESERVE(vec, wanted_);                                                             \
            memset((vec)->items + (vec)->count, 0, (wanted_ - (vec)->count) * VEC_ITEM_SIZE(vec)); \
            (vec)->count = wanted_;                                                                \
        }                                                                                          \
    } while (0)

#define VEC_DROP_FIRST(vec, dropped)                                                               \
    do {                                                                                           \
        size_t dropped_ = (dropped);                                                               \
        if (dropped_) {                                                                            \
            (vec)->count -= dropped_;                                                              \
            memmove((vec)->items, (vec)->items + dropped_, (vec)->count * VEC_ITEM_SIZE(vec));     \
        }                                                                                          \
    } while (0)

#define VEC_SORT(vec, compare) sort_items((vec)->items, (vec)->count, VEC_ITEM_SIZE(vec), compare)
#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

#define VEC_KEEP_IF(item, vec, condition)                                                          \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        VEC_EACH (item, vec)                                                                       \
            if (condition)                                                                         \
                (vec)->items[kept_++] = *item;                                                     \
        (vec)->count = kept_;                                                                      \
    } while (0)

/* The index of the first item for which `condition` holds, given that it holds for all after. */
#define VEC_SEARCH(item, vec, condition)                                                           \
    __extension__({                                                                                \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (vec)->count; low_ < high_;) {                                         \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            const __typeof__(*(vec)->items) *item = &(vec)->items[middle_];                        \
            if (condition)                                                                         \
                high_ = middle_;                                                                   \
            else                                                                                   \
                low_ = middle_ + 1;                                                                \
        }                                                                                          \
        low_;                                                                                      \
    })

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A function for VEC_SORT, from an expression in `a` and `b`. Join keys with `?:`. */
#define DEFINE_ORDER(name, type, ...)                                                              \
    static int name(const void *left, const void *right) {                                         \
        const type *a = left;                                                                      \
        const type *b = right;                                                                     \
        return __VA_ARGS__;                                                                        \
    }

/* It owns them. */
typedef VEC(char *) text_list;

static inline void texts_free(text_list *list) {
    VEC_EACH (text, list)
        free(*text);
    VEC_FREE(list);
}

/* Blocks that are freed together. */
typedef VEC(void *) allocations;
