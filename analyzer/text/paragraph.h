#pragma once

#include "text/sentences.h"
#include "text/units.h"
#include "text/width.h"

#include <stdio.h>

#define LINE_WIDTH 80U

/* A new text, fit for a terminal and with whatever is to be hidden replaced. */
char *shown_text(const char *text);

/* Ends a table's row, of which `used` columns are printed, with a place at `column`. A long name is
 * cut; a long place in code starts further left, or on a line of its own. */
void end_row(const char *place, bool is_code, size_t used, size_t column, FILE *out);

/* Prints a paragraph, wrapped to 80 columns, with its later lines indented by `hang`. */
__attribute__((format(printf, 4, 5))) void paragraph(FILE *out, int indent, int hang,
                                                     const char *format, ...);

/* A section's name, after an empty line. */
void print_title(FILE *out, const char *title);

/* A paragraph for each. It frees them. */
void print_sentences(sentences list, int indent, int hang, FILE *out);
