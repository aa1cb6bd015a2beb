/* One language's translations, from the .po files that are built in. */
#pragma once

#include "util/vec.h"

struct translation {
    char *english;
    char *text;
};

/* Sorted by their English. All zeroes is an empty one. */
struct translations {
    struct translation *items;
    size_t count;
    size_t capacity;
};

/* Adds the entries of a .po file's text. Of plural forms it keeps the first, which is all that
 * Chinese has. The tests check the files' syntax with msgfmt, so this does not. */
void translations_read(struct translations *translations, const char *po);

/* NULL if there is none. */
const char *translations_find(const struct translations *translations, const char *english);
