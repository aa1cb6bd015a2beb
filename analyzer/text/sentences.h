/* Whole sentences, in the order in which they are shown. */
#pragma once

#include "util/text.h"
#include "util/vec.h"

typedef text_list sentences;

#define ADD_SENTENCE(list, ...) VEC_PUSH(list, format_text(__VA_ARGS__))

/* For the one that tells most. */
static inline void sentences_prepend(sentences *list, char *sentence) {
    size_t last = VEC_PUSH(list, sentence);
    memmove(list->items + 1, list->items, last * sizeof *list->items);
    list->items[0] = sentence;
}

/* Takes over the sentences of `more`. */
static inline void sentences_append(sentences *list, sentences more) {
    VEC_EACH (sentence, &more)
        VEC_PUSH(list, *sentence);
    VEC_FREE(&more);
}
