#include "text/sentences.h"

void sentences_append(sentences *list, sentences more) {
    VEC_EACH (sentence, &more)
        VEC_PUSH(list, *sentence);
    VEC_FREE(&more);
}

void sentences_free(sentences *list) {
    VEC_EACH (sentence, list)
        free(*sentence);
    VEC_FREE(list);
}
