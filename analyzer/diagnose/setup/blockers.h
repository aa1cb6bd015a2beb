/* What stands between a job and a GPU, for a report and for `gpuwhy doctor`. */
#pragma once

#include "diagnose/diagnosis.h"

/* Adds those of SCOPE_MACHINE, or those of SCOPE_BUILD for one build, which may be NULL. The list
 * stays in the order in which a job meets them. */
void blockers_add(blocker_list *list, enum diagnosis_scope scope, const struct survey *survey,
                  const struct build *build);

/* For a job that gave the GPU no work. With no blocker, it finds one of SCOPE_UNUSED. */
void blockers_find(struct setup_check *check);

bool blockers_have(const blocker_list *list, enum blocks blocks);

struct finding blocker_finding(const struct survey *survey, const struct blocker *blocker);

/* The finding on a job that gave the GPU no work. */
struct finding unused_finding(const struct setup_check *check);
