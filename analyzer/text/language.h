/* The language of what is rendered. English texts are the keys of the catalogue. */
#pragma once

#include "util/translatable.h"

#include <stdbool.h>

#define ENV_LANGUAGE "GPUWHY_LANG"

/* The text in the chosen language. A translated format may reorder its arguments, as in %2$s. */
__attribute__((format_arg(1))) const char *tr(const char *english);

/* For a text whose English depends on a count. */
__attribute__((format_arg(1), format_arg(2))) const char *
tr_plural(const char *singular, const char *plural, bool is_one);

/* For --lang. Returns false for a language that there is no catalogue for. */
bool language_choose(const char *code);
void language_choose_from_environment(void);

/* While set, only --lang counts: what scripts read must not change with the environment. */
void language_ignore_environment(bool is_ignored);

/* "en" or "zh". */
const char *language_code(void);

/* Whether the language is written without spaces between its words and sentences. */
bool language_is_unspaced(void);
