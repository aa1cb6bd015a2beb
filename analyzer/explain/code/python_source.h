/* What the text of a Python file says, line by line and by its indentation. Each label is empty if
 * the text does not say. */
#pragma once

#include "explain/code/python_statements.h"
#include "text/units.h"

/* The class whose method holds a line. */
struct label python_class_at(const char *source, uint32_t line);

/* In the innermost `if step % interval` around a line, the interval: a name or a number. A test
 * that has a say in the training is passed over. */
struct label python_interval_at(const char *source, uint32_t line);

/* The program that a statement starts. No other string is ever given: it could be a secret. */
struct label python_program_of(const statement_list *statements, size_t index);

/* 1_000 or 1e3, in plain digits. */
struct label python_whole_number(const char *text, size_t length);
