/* Hides paths, host names and UUIDs in all that is rendered. It works on finished texts, so that no
 * sentence can forget to. */
#pragma once

#include "model/catalog.h"

/* Hiding starts with the first of these. Absolute paths are hidden even if nobody names them. */
void redaction_add_catalog(const struct catalog *catalog);
void redaction_add_path(const char *path);
void redaction_add_host(const char *name);
void redaction_add_argument(const char *path);

bool redaction_is_on(void);

/* Each gives a new text; the same, unless hiding has started. */
char *redacted(const char *text);
char *redacted_name(const char *path);
char *redacted_message(const char *text);
