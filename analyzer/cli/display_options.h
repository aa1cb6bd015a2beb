/* The options that say how a report is shown, which several commands share. */
#pragma once

#include "job/job.h"

#include <getopt.h>

enum { OPTION_LANGUAGE = 256, OPTION_PRICE, OPTION_REDACT };

#define LANGUAGE_OPTION                                                                            \
    { "lang", required_argument, NULL, OPTION_LANGUAGE }
#define PRICE_OPTION                                                                               \
    { "price", required_argument, NULL, OPTION_PRICE }
#define REDACT_OPTION                                                                              \
    { "redact", no_argument, NULL, OPTION_REDACT }

/* Takes the language and the price from the environment. */
void display_start(void);

/* For one of those options. On a bad value, says why and returns false. */
bool display_choose(int option, const char *value);

/* Before any file is opened: hides them in messages, if that was asked for. `output` may be NULL.
 */
void display_hide_arguments(char *const *paths, const char *output);

/* Before anything of a job is rendered: hides its names, if that was asked for. */
void display_prepare(struct job *job);
