/* A Python file, cut into statements. Nothing is parsed beyond brackets, strings and indentation.
 */
#pragma once

#include "util/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

struct statement {
    uint32_t first_line;
    uint32_t last_line;
    size_t indent;
    /* On one line, without comments. Of a string, only the quotes and an f-string's fields stay. */
    char *code;
    char *first_string; /* the contents of the first; NULL without any */
};

typedef VEC(struct statement) statement_list;

statement_list python_statements(const char *source);
void statements_free(statement_list *statements);

/* These give positions in the list, and its length where there is no such statement. */
size_t statement_at(const statement_list *statements, uint32_t line);
size_t statement_opener(const statement_list *statements, size_t index); /* of its block */
size_t statement_function(const statement_list *statements, size_t index);
size_t statement_block_end(const statement_list *statements, size_t index); /* the next outside */

bool statement_starts_with(const struct statement *statement, const char *keyword);
bool statement_is_function(const struct statement *statement);
