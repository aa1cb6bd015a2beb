#include "diagnose/list.h"

const struct diagnosis *const DIAGNOSES[] = {
#define DIAGNOSIS(name) &name,
#include "diagnose/list.def"
    NULL};

const struct diagnosis *first_diagnosis(enum diagnosis_scope scope,
                                        const struct evidence *evidence) {
    const struct diagnosis *const *each = DIAGNOSES;
    while ((*each)->scope != scope ||
           (scope == SCOPE_IDLE && !((*each)->causes & CAUSE_BIT(evidence->cause))) ||
           !diagnosis_applies(*each, evidence))
        each++;
    return *each;
}

const struct diagnosis *general_diagnosis(enum cause cause) {
    const struct diagnosis *const *each = DIAGNOSES;
    while (!((*each)->causes & CAUSE_BIT(cause)) || (*each)->applies)
        each++;
    return *each;
}

bool diagnosis_is_before(const struct diagnosis *first, const struct diagnosis *second) {
    for (const struct diagnosis *const *each = DIAGNOSES; *each != second; each++)
        if (*each == first)
            return true;
    return false;
}
