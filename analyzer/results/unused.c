#include "results/unused.h"

void setup_check_free(struct setup_check *check) {
    if (!check)
        return;
    survey_free(&check->survey);
    VEC_FREE(&check->blockers);
    free(check);
}
