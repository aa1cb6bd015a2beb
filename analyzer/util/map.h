/* A hash table from 64-bit keys to nonzero 32-bit values, usually indexes into an array. All
 * zeroes is an empty one. */
#pragma once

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
static inline uint64_t hash_words(uint64_t first, uint64_t second) {
    unsigned __int128 product =
        (unsigned __int128)(first ^ 0x9e3779b97f4a7c15ULL) * (second ^ 0xd1b54a32d192ed03ULL);
    product = (unsigned __int128)((uint64_t)product ^ second ^ 0xa0761d6478bd642fULL) *
              ((uint64_t)(product >> 64) ^ first ^ 0xe7037ed1a0b428dbULL);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
uint64_t hash_bytes(const void *bytes, size_t length);
