/* Follows a file's needs as the dynamic loader would, to the first CUDA library that lets it down.
 * For isolated checks. */
#pragma once

#include "probe/library_search.h"
#include "util/fact_list.h"

struct needs {
    struct library_search search;
    path_list names;    /* that have been met */
    path_list chosen;   /* the files that met them */
    const char *prefix; /* of the facts' names */
    struct fact_list *facts;
    bool has_fault;
};

/* Checks all that a file is linked with, directly or not. */
void needs_follow(struct needs *needs, const char *path);

/* Checks a library that `user` (or NULL) opens by name while it runs. */
void needs_open(struct needs *needs, const char *user, const char *name);

/* Explains the message of a load that failed. */
void needs_explain_error(struct needs *needs, const char *message);

/* The file that was, or would be, chosen for the first name that starts so; or NULL. */
const char *needs_chosen(const struct needs *needs, const char *prefix);
