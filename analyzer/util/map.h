/* A hash table from 64-bit keys to nonzero 32-bit values, usually indexes into an array. All
 * zeroes is an empty one. */
#ifndef GPUWHY_UTIL_MAP_H
#define GPUWHY_UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry *entries;
    size_t count;
    size_t capacity;
};

/* 0 when the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, uint32_t value);
void map_free(struct map *map);

static inline uint64_t pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

/* Wide enough that things are told apart by their hashes alone. */
uint64_t hash_words(uint64_t first, uint64_t second);
uint64_t hash_bytes(const void *bytes, size_t length);

#endif
