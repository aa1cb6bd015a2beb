/* What stands between a job and a GPU. */
#pragma once

#include "results/unused.h"

/* Those of the machine and its variables, and those of one build, which may be NULL. Each keeps the
 * list in order. */
void blockers_of_machine(const struct survey *survey, blocker_list *list);
void blockers_of_build(const struct survey *survey, const struct build *build, blocker_list *list);

/* A finding's detail; NULL for BLOCKER_UNKNOWN. */
const char *blocker_detail(enum blocker_kind kind);
