/* Looks diagnoses up in list.def. */
#pragma once

#include "diagnose/diagnosis.h"

#define DIAGNOSIS(name) extern const struct diagnosis name;
#include "diagnose/list.def"
#undef DIAGNOSIS

/* Ends with NULL. */
extern const struct diagnosis *const DIAGNOSES[];

/* Never NULL, since the last of each scope and cause has no condition. */
const struct diagnosis *first_diagnosis(enum diagnosis_scope scope,
                                        const struct evidence *evidence);
const struct diagnosis *general_diagnosis(enum cause cause);

bool diagnosis_is_before(const struct diagnosis *first, const struct diagnosis *second);
