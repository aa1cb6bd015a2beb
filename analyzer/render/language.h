/* The language of what is rendered. English texts are the keys of the catalogue. */
#ifndef GPUWHY_RENDER_LANGUAGE_H
#define GPUWHY_RENDER_LANGUAGE_H

#include <stdbool.h>

/* The text in the chosen language. A translated format may reorder its arguments, as in %2$s. */
__attribute__((format_arg(1))) const char *tr(const char *english);

/* Marks a text in a table for the catalogue. It goes through `tr` where it is used. */
#define TR_LATER(english) english

/* Returns false for a language that there is no catalogue for. */
bool language_choose(const char *code);
void language_choose_from_environment(void);

/* "en" or "zh". */
const char *language_code(void);

#endif
