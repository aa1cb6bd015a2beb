/* Remembers which keys a ring has already defined. Forgetting one only costs a second definition.
 */
#ifndef GPUWHY_KEY_CACHE_H
#define GPUWHY_KEY_CACHE_H

#include "base.h"

#define KEY_CACHE_SETS 4096U

struct key_cache {
    uint64_t sets[KEY_CACHE_SETS][2];
};

static inline size_t key_cache_set(uint64_t key) {
    return (key >> 20) % KEY_CACHE_SETS;
}

static inline bool key_cache_has(const struct key_cache *cache, uint64_t key) {
    const uint64_t *set = cache->sets[key_cache_set(key)];
    return set[0] == key || set[1] == key;
}

static inline void key_cache_add(struct key_cache *cache, uint64_t key) {
    uint64_t *set = cache->sets[key_cache_set(key)];
    set[1] = set[0];
    set[0] = key;
}

#endif
