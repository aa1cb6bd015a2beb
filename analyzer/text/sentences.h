/* A list of texts that it owns. */
#pragma once

#include "util/text.h"
#include "util/vec.h"

typedef VEC(char *) sentences;

#define ADD_SENTENCE(list, ...) VEC_PUSH(list, format_text(__VA_ARGS__))

/* Takes over the sentences of `more`. */
void sentences_append(sentences *list, sentences more);
void sentences_free(sentences *list);
