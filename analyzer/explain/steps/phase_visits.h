/* Tells the phases apart among a batch of markers, once the job has trained. Between one backward
 * pass and the next, the model is called as usual. A function that is known or named for a phase,
 * or a loop over the model that only some of those stretches have, is not training. */
#pragma once

#include "explain/code/stack_roles.h"
#include "explain/steps/accounts.h"
#include "explain/steps/step_period.h"
#include "model/phases.h"

enum visit_kind { VISIT_OTHER, VISIT_SAVE, VISIT_MODEL, VISIT_BACKWARD, VISIT_OPTIMIZER };

/* Markers in a row that come from one call. */
struct visit {
    uint32_t first_marker;
    uint32_t stack; /* of the call, for the model; else of the work */
    uint8_t kind;
    uint8_t phase;
    bool goes_on;       /* from the batch before */
    bool begins_update; /* the first work under an optimizer's step */
    bool is_sure;       /* of its phase, rather than taking it from its neighbours */
};

/* A stack that calls the model, or a function that may be a phase's. */
struct call_place {
    uint64_t stretches; /* that it was seen in */
    uint64_t repeats;   /* in how many of them it ran again */
    uint64_t loops;     /* and in how many it ran a loop */
    uint64_t stretch;   /* the last of those */
    uint64_t visits;    /* in that */
    uint64_t last_met;  /* a stretch, while going backwards */
    uint8_t phase;
    bool came_first; /* before any training */
    bool trains;
};

struct phase_visits {
    const struct stack_role_table *roles; /* NULL to find none */
    struct accounts *accounts;
    VEC(struct visit) list; /* of the latest batch */
    struct visit last;
    VEC(struct call_place) places;
    struct map place_index;
    struct map inside;   /* stacks seen in the middle of a phase, and that phase */
    size_t longest_call; /* in markers, since the last training */
    bool is_cut;         /* and so may have lost its start */
    size_t forward_length;
    uint64_t stretch;
    uint64_t stretches_met;
    uint64_t backwards;
    uint64_t optimizers;
};

void phase_visits_find(struct phase_visits *visits, const struct marker *markers, size_t count);

/* The next batch does not follow on. */
void phase_visits_break(struct phase_visits *visits);

/* By the functions on a stack that were found to be a phase's; else PHASE_TRAINING. */
enum phase_kind phase_of_stack(const struct stack_role_table *roles,
                               const struct accounts *accounts, uint32_t stack);

/* For a stack that no window has seen: by the name of a function on it that does not train. */
enum phase_kind phase_by_name(const struct phase_visits *visits, uint32_t stack);

void phase_visits_free(struct phase_visits *visits);
