/* What the text of a Python file gives to a name, as a keyword or by assignment. */
#pragma once

#include "text/units.h"

/* Which phase a place is for, by the words around it. */
enum use { USE_UNKNOWN, USE_TRAINING, USE_EVALUATION, USES };

struct given {
    unsigned places;
    unsigned calls;     /* of what takes the name */
    bool spreads;       /* one of those is passed a dictionary of keywords */
    bool varies;        /* the places differ, or one is no plain number, word or constant */
    bool is_assigned;   /* at the top level, where a command line may override it */
    struct label value; /* of the last */
    struct label flag;  /* of the command line, if all places are given that */
};

struct givens {
    struct given all;
    struct given by_use[USES];
};

/* Adds to `givens`. `taker` is the end of the name of what takes the keyword, or NULL. */
void python_find_given(const char *source, const char *name, const char *taker,
                       struct givens *givens);
