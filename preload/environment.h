/* The job's environment and command line. */
#ifndef GPUWHY_ENVIRONMENT_H
#define GPUWHY_ENVIRONMENT_H

#include "format.h"

#include <stdbool.h>

/* Call once, while the process has one thread. Adds the variables that descendants need. */
void environment_prepare(int argc, char **argv);

/* NULL when the variable is unset. */
const char *environment_find(const char *name);

/* NULL when the variable is unset or empty. */
const char *environment_get(const char *name);

/* The absolute path of this library. */
const char *environment_library_path(void);

/* Passes the session on to programs that this one executes. */
void environment_publish_session(const char *name);

/* Whether the driver's injection point is taken by another tool, or switched off. */
bool environment_has_other_injection(void);

/* Fills in the title. */
void environment_describe(struct shared_header *header);

#endif
