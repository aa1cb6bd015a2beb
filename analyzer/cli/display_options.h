/* The options that say how a report is shown, which several commands share. */
#pragma once

#include "cli/options.h"
#include "job/job.h"
#include "text/style.h"

#define LANGUAGE_OPTION                                                                            \
    { "lang", .take = take_language }
#define PRICE_OPTION                                                                               \
    { "price", .take = take_price }
#define VERBOSE_OPTION                                                                             \
    { "verbose", .to = &style_chosen()->is_verbose }
#define REDACT_OPTION                                                                              \
    { "redact", .to = &style_chosen()->redacts }

bool take_language(const char *name, const char *text, void *to);
bool take_price(const char *name, const char *text, void *to);

/* Takes the language and the price from the environment. */
void display_start(void);

/* Before any file is opened: hides them in messages, if asked to. `output` may be NULL. */
void display_hide_arguments(char *const *paths, const char *output);

/* Before anything of a job is rendered: hides its names, if that was asked for. */
void display_prepare(struct job *job);
