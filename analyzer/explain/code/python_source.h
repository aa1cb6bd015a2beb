/* What the text of a Python file says, line by line and by its indentation. Each label is empty if
 * the text does not say. */
#pragma once

#include "text/units.h"

/* The class whose method holds a line. */
struct label python_class_at(const char *source, uint32_t line);

/* In the innermost `if step % interval` around a line, the interval: a name or a number. */
struct label python_interval_at(const char *source, uint32_t line);

/* What is given to a name, as a keyword or by assignment. */
struct given {
    unsigned places;
    bool varies;        /* they differ, or one is no plain number, word or constant */
    bool is_assigned;   /* at the top level, where a command line may override it */
    struct label value; /* of the last */
};

void python_find_given(const char *source, const char *name, struct given *given);
