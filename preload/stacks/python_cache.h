/* What a thread remembers about Python stacks and code objects, so as not to read their contents at
 * every call. Both tables go by addresses, and so by python_frees.h. */
#ifndef GPUWHY_STACKS_PYTHON_CACHE_H
#define GPUWHY_STACKS_PYTHON_CACHE_H

#include <stdint.h>

#define PYTHON_CACHE_BITS 11

struct known_stack {
    uint64_t addresses; /* a hash of the frames' code addresses and positions, and of the frees */
    uint64_t key;
};

struct known_code {
    const void *address;
    uint64_t key;
    uint32_t frees;
};

struct python_cache {
    struct known_stack stacks[1U << PYTHON_CACHE_BITS];
    struct known_code codes[1U << PYTHON_CACHE_BITS];
};

static inline uint64_t python_cache_index(uint64_t hash) {
    return hash >> (64 - PYTHON_CACHE_BITS);
}

#endif
