#ifndef GPUWHY_RENDER_PARAGRAPH_H
#define GPUWHY_RENDER_PARAGRAPH_H

#include "util/width.h"

#include <stdio.h>

/* A new text, fit for a terminal and with whatever is to be hidden replaced. */
char *shown_text(const char *text);

/* Prints a paragraph, wrapped to 80 columns, with its later lines indented by `hang`. */
__attribute__((format(printf, 4, 5))) void paragraph(FILE *out, int indent, int hang,
                                                     const char *format, ...);

#endif
