#include "stacks/native_cache.h"

/* Finding a stack's words costs as much as dozens of unwinds. A program with more stacks than fit,
 * or with ones that cannot be kept, must not pay that at every call. */
#define FREE_ATTEMPTS 512U
#define MISSES_PER_ATTEMPT 257U /* prime, so that a loop of stacks gives each its turn */

struct stack_word *native_cache_room(struct native_cache *cache) {
    if (cache->attempts < FREE_ATTEMPTS)
        cache->attempts++;
    else if (++cache->misses % MISSES_PER_ATTEMPT)
        return NULL;
    if (cache->words_used + STACK_WORDS_MAX > NATIVE_CACHE_WORDS) {
        memset(cache->sets, 0, sizeof cache->sets);
        cache->words_used = 0;
    }
    return &cache->words[cache->words_used];
}

void native_cache_add(struct native_cache *cache, const void *frame, const void *caller,
                      size_t word_count, uint64_t key) {
    struct kept_stack *set = cache->sets[native_cache_set(frame, caller)];
    memmove(set + 1, set, (NATIVE_CACHE_WAYS - 1) * sizeof *set);
    *set = (struct kept_stack){frame, key, cache->words_used, (uint32_t)word_count};
    cache->words_used += (uint32_t)word_count;
}
