/* The files of one job. */
#pragma once

#include "model/passed_over.h"
#include "read/formats.h"

struct inputs {
    VEC(struct source) sources;
    /* Recordings from the same folders and about the same time, with other job ids. Not every
     * launcher gives its hosts a common one. */
    VEC(struct source) neighbours;
    passed_over_list passed_over;
    text_list unreadable; /* parts of the job that were left out, each with a message */
};

/* Takes over the source's path, unless it has that file already. */
void inputs_add(struct inputs *inputs, struct source *source);

/* Notes that a source is of another job. `title` may be NULL, and is taken over. */
void inputs_pass_over(struct inputs *inputs, const struct source *source, enum passing reason,
                      char *title);

/* For a file that was found in a folder and cannot be used: says so, unless it is plainly not meant
 * to be a trace. Takes over the outcome's text. */
void inputs_leave_out(struct inputs *inputs, const char *path, struct outcome outcome);

enum rank_source { RANKS_GIVEN, RANKS_FROM_ORDER, RANKS_REPEATED };

/* For the traces that state none, if their paths differ in it. */
void inputs_take_ranks_from_names(struct inputs *inputs);

/* Once several traces have been read, gives a rank to each that has none. Returns the least certain
 * way in which any got one. */
enum rank_source inputs_settle_ranks(struct inputs *inputs);

void inputs_free(struct inputs *inputs);
