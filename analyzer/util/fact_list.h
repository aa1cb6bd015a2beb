/* Builds NAME=value lines, which `listed_value` reads. All zeroes is an empty list. */
#pragma once

#include "util/vec.h"

struct fact_list {
    VEC(char) text;
};

/* A newline in the value becomes a space. */
__attribute__((format(printf, 3, 4))) void fact_list_add(struct fact_list *list, const char *name,
                                                         const char *format, ...);

/* Adds text that is in this form already. */
void fact_list_append(struct fact_list *list, const char *lines, size_t length);

const char *fact_list_text(const struct fact_list *list);
void fact_list_free(struct fact_list *list);
