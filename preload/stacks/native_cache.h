/* Recognises a native stack without unwinding it. Where one frame lies and which instruction it is
 * at decide where the next one lies. So a stack is the same as before if it starts at the same
 * address and the words that linked its frames are unchanged. They are compared innermost first:
 * each match shows that the next word is part of the live stack, and so that it can be read. */
#ifndef GPUWHY_STACKS_NATIVE_CACHE_H
#define GPUWHY_STACKS_NATIVE_CACHE_H

#include "stacks/native_steps.h"

#define NATIVE_CACHE_SET_BITS 6
#define NATIVE_CACHE_WAYS 8U
#define NATIVE_CACHE_WORDS 4096U

struct kept_stack {
    const void *frame; /* NULL while unused */
    uint64_t key;
    uint32_t first_word;
    uint32_t word_count;
};

struct native_cache {
    uint32_t words_used;
    uint32_t attempts;
    uint32_t misses;
    struct kept_stack sets[1U << NATIVE_CACHE_SET_BITS][NATIVE_CACHE_WAYS];
    struct stack_word words[NATIVE_CACHE_WORDS];
    struct native_steps steps;
};

/* `frame` is that of a function that is running. `caller` only spreads the stacks over the sets. */
static inline size_t native_cache_set(const void *frame, const void *caller) {
    return ((uintptr_t)frame ^ (uintptr_t)caller) * HASH_MULTIPLIER >> (64 - NATIVE_CACHE_SET_BITS);
}

static inline bool stack_words_match(const struct stack_word *word, size_t count) {
    const struct stack_word *end = word + count;
    do {
        if (*word->address != word->value)
            return false;
    } while (++word != end);
    return true;
}

/* The key of the calling thread's stack from `frame` outwards, or 0. */
static inline uint64_t native_cache_find(const struct native_cache *cache, const void *frame,
                                         const void *caller) {
    const struct kept_stack *set = cache->sets[native_cache_set(frame, caller)];
    for (const struct kept_stack *kept = set; kept < set + NATIVE_CACHE_WAYS; kept++)
        if (kept->frame == frame &&
            stack_words_match(&cache->words[kept->first_word], kept->word_count))
            return kept->key;
    return 0;
}

/* Room for the words of one stack, or NULL if it is too soon to try keeping another. */
struct stack_word *native_cache_room(struct native_cache *cache);

/* Keeps the stack whose words are now in that room. */
void native_cache_add(struct native_cache *cache, const void *frame, const void *caller,
                      size_t word_count, uint64_t key);

#endif
