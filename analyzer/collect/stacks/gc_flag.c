#include "collect/stacks/gc_flag.h"

#define SEARCHED_BYTES 16384U

/* Where the collector's state lies differs between builds. It is known by a pointer to the first
 * of the three generations that come just before it. */
static uint64_t search(struct remote *remote, uint64_t start) {
    for (uint64_t at = start + PY_GC_GENERATIONS_BYTES; at < start + SEARCHED_BYTES; at += 8)
        if (remote_word(remote, at) == at - PY_GC_GENERATIONS_BYTES)
            return at + PY_GC_FLAG_AFTER_POINTER;
    return 0;
}

uint64_t garbage_find_flag(struct remote *remote, const struct python_layout *layout,
                           uint64_t runtime, uint64_t state) {
    uint64_t owner =
        layout->minor == 8 ? runtime : remote_word(remote, state + PY_THREAD_INTERPRETER);
    if (!owner || !runtime)
        return 0;
    if (!layout->debug_gc)
        return search(remote, owner);
    uint64_t collector = remote_word(remote, runtime + layout->debug_gc);
    uint64_t flag = remote_word(remote, runtime + layout->debug_collecting);
    return collector && flag ? owner + collector + flag : 0;
}
