#include "explain/steps/phase_visits.h"

#define LOOP_VISITS_MIN 3U
/* What is in one of so many stretches, or fewer, is not a part of the step. */
#define RARE 4U
/* A call with less work than this cannot be told from a layer. */
#define CALL_LENGTH_MIN 4U

static const struct stack_roles *roles_of(const struct phase_visits *visits, uint32_t stack) {
    return stack_roles_of(visits->roles, stack);
}

static bool trains(const struct visit *visit) {
    return visit->kind >= VISIT_BACKWARD;
}

/* It stays where it is until the next call. */
static struct call_place *place_of(struct phase_visits *visits, uint32_t stack, bool is_function) {
    uint64_t key = pair_key(stack, is_function);
    uint32_t found = map_get(&visits->place_index, key);
    if (!found) {
        struct call_place place = {.came_first = !visits->backwards && !visits->optimizers};
        found = (uint32_t)VEC_PUSH(&visits->places, place) + 1;
        map_put(&visits->place_index, key, found);
    }
    return &visits->places.items[found - 1];
}

/* The roles of each part of a stack that ends in a function which may be a phase's. */
#define EACH_FUNCTION(inner, table, stack)                                                         \
    for (const struct stack_roles *inner = stack_roles_of(table, stack); (inner)->phase_call;      \
         (inner) = stack_roles_of(table, (inner)->phase_call))

enum phase_kind phase_of_stack(const struct stack_role_table *roles,
                               const struct accounts *accounts, uint32_t stack) {
    enum phase_kind phase = PHASE_TRAINING;
    EACH_FUNCTION (inner, roles, stack)
        phase = phase ? phase : map_get(&accounts->phase_calls, inner->phase_call);
    return phase;
}

enum phase_kind phase_by_name(const struct phase_visits *visits, uint32_t stack) {
    const struct stack_roles *roles = roles_of(visits, stack);
    bool is_new = !map_get(&visits->place_index, pair_key(roles->phase_call, true));
    return roles->phase_call && is_new && !roles->trains && !roles->optimizer &&
                   (visits->backwards || visits->optimizers)
               ? roles->phase
               : PHASE_TRAINING;
}

static struct visit visit_of(const struct stack_roles *roles, uint32_t stack) {
    /* An optimizer may call the model itself, as under Lightning. */
    if (roles->model_call)
        return (struct visit){.stack = roles->model_call,
                              .kind = roles->trains ? VISIT_BACKWARD : VISIT_MODEL};
    if (roles->optimizer)
        return (struct visit){.stack = roles->optimizer, .kind = VISIT_OPTIMIZER};
    return (struct visit){.stack = stack,
                          .kind = roles->purpose == CAUSE_CHECKPOINT ? VISIT_SAVE : VISIT_OTHER};
}

static bool repeats_every(const struct marker *markers, size_t count, size_t period) {
    size_t i = period;
    while (i < count && markers[i].stack == markers[i - period].stack)
        i++;
    return i == count && count > (LOOP_VISITS_MIN - 1) * period;
}

/* Calls of the model with no other work between them are told apart by their length, which is near
 * that of training's own call. Returns it, or 0 for one call. */
static size_t find_call_length(struct phase_visits *visits, const struct marker *markers,
                               size_t count) {
    uint32_t call = roles_of(visits, markers->stack)->model_call;
    size_t length = 1;
    while (length < count &&
           (!markers[length].stack || roles_of(visits, markers[length].stack)->model_call == call))
        length++;
    if (length < count)
        visits->longest_call = MAX(visits->longest_call, length);
    size_t usual = visits->forward_length;
    if (usual < CALL_LENGTH_MIN || length <= usual * 3 / 2)
        return 0;
    for (size_t distance = 0; distance * 2 < usual; distance++) {
        if (repeats_every(markers, length, usual - distance))
            return usual - distance;
        if (repeats_every(markers, length, usual + distance))
            return usual + distance;
    }
    return 0;
}

/* A stretch that holds a loop has a longer call, so the shortest is training's. */
static void note_backward(struct phase_visits *visits) {
    if (visits->longest_call && !visits->is_cut &&
        (!visits->forward_length || visits->longest_call < visits->forward_length))
        visits->forward_length = visits->longest_call;
    visits->longest_call = 0;
    visits->is_cut = false;
}

/* Work with no stack goes with the work before it. */
static void list_visits(struct phase_visits *visits, const struct marker *markers, size_t count) {
    visits->list.count = 0;
    size_t call_length = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct visit visit = visit_of(roles_of(visits, markers[i].stack), markers[i].stack);
        visit.first_marker = i;
        visit.begins_update = markers[i].basis == BASIS_OPTIMIZER;
        visit.goes_on = !visit.begins_update &&
                        (!visit.stack ||
                         (visit.stack == visits->last.stack && visit.kind == visits->last.kind));
        if (!visit.goes_on)
            call_length =
                visit.kind == VISIT_MODEL ? find_call_length(visits, markers + i, count - i) : 0;
        else if (call_length && visit.stack)
            visit.goes_on = i - VEC_LAST(&visits->list)->first_marker < call_length;
        if (trains(&visit))
            note_backward(visits);
        if (!i || !visit.goes_on)
            VEC_PUSH(&visits->list, visit);
        visits->last = visit.goes_on ? visits->last : visit;
    }
}

static uint64_t meet(struct call_place *place, uint64_t stretch) {
    if (!place->stretches || place->stretch != stretch) {
        place->stretches++;
        place->stretch = stretch;
        place->visits = 0;
    }
    return ++place->visits;
}

static void count_visit(struct phase_visits *visits, const struct visit *visit) {
    visits->stretch += trains(visit);
    visits->backwards += visit->kind == VISIT_BACKWARD;
    visits->optimizers += visit->begins_update;
    bool loops = false;
    if (visit->kind == VISIT_MODEL) {
        struct call_place *call = place_of(visits, visit->stack, false);
        loops = meet(call, visits->stretch) == LOOP_VISITS_MIN;
        call->repeats += call->visits == 2;
        call->loops += loops;
    }
    if (visit->kind < VISIT_MODEL)
        return;
    EACH_FUNCTION (inner, visits->roles, visit->stack) {
        struct call_place *function = place_of(visits, inner->phase_call, true);
        meet(function, visits->stretch);
        function->loops += loops;
        function->trains |= trains(visit);
    }
}

static bool is_rare(const struct phase_visits *visits, uint64_t stretches) {
    return stretches * RARE <= MAX(visits->backwards, visits->optimizers);
}

/* Whether a line just above a call takes batches from a library's loader. */
static bool follows_loader(const struct phase_visits *visits, uint32_t stack) {
    const struct frame *frames = visits->roles->catalog->frames.items;
    const struct frame *call = &frames[roles_of(visits, stack)->site];
    VEC_EACH (roles, &visits->roles->stacks) {
        const struct frame *entry = &frames[roles->entry];
        if (roles->purpose == CAUSE_DATA_LOADING && roles->entry && entry->file == call->file &&
            call->line - entry->line - 1 < STATEMENT_LINES)
            return true;
    }
    return false;
}

/* `stands_apart` says that no backward pass could be for this call: the step's own call of the
 * model comes between, or no training follows. */
static void judge_model_call(struct phase_visits *visits, uint32_t stack, bool stands_apart) {
    EACH_FUNCTION (inner, visits->roles, stack) {
        const struct call_place *function = place_of(visits, inner->phase_call, true);
        if (inner->phase_is_sure || (!function->trains && (is_rare(visits, function->stretches) ||
                                                           (function->loops && stands_apart))))
            map_put(&visits->accounts->phase_calls, inner->phase_call, inner->phase);
    }
    /* A loop that comes before the first training may make what is trained on. */
    struct call_place *call = place_of(visits, stack, false);
    if (!call->phase && stands_apart && call->loops && is_rare(visits, call->stretches))
        call->phase =
            call->came_first && !follows_loader(visits, stack) ? PHASE_OTHER : PHASE_EVALUATION;
}

static enum phase_kind phase_of_call(struct phase_visits *visits, uint32_t stack) {
    enum phase_kind phase = phase_of_stack(visits->roles, visits->accounts, stack);
    /* What seemed rare in a short first batch may turn out not to be. */
    const struct call_place *call = place_of(visits, stack, false);
    return phase || !is_rare(visits, call->stretches) ? phase : call->phase;
}

static bool is_part_of_step(struct phase_visits *visits, uint32_t stack) {
    return !phase_of_call(visits, stack) &&
           !is_rare(visits, place_of(visits, stack, false)->stretches);
}

static void judge_calls(struct phase_visits *visits) {
    bool stands_apart = true;
    for (size_t i = visits->list.count; i--;) {
        const struct visit *visit = &visits->list.items[i];
        stands_apart &= !trains(visit);
        if (visit->kind != VISIT_MODEL)
            continue;
        judge_model_call(visits, visit->stack, stands_apart);
        stands_apart |= is_part_of_step(visits, visit->stack);
    }
}

/* One line may serve both phases, as in `for phase in ("train", "val")`. Where it runs a loop that
 * it seldom does, only its last call is the step's. */
static enum phase_kind phase_of_shared_call(struct phase_visits *visits, uint32_t stack,
                                            bool is_last_stretch) {
    struct call_place *call = place_of(visits, stack, false);
    bool is_called_again = call->last_met == visits->stretches_met ||
                           (is_last_stretch && call->visits >= LOOP_VISITS_MIN);
    call->last_met = visits->stretches_met;
    return is_called_again && call->loops && call->repeats * RARE <= call->stretches
               ? PHASE_EVALUATION
               : PHASE_TRAINING;
}

static void place_sure_visits(struct phase_visits *visits) {
    uint64_t last_stretch = ++visits->stretches_met;
    for (size_t i = visits->list.count; i--;) {
        struct visit *visit = &visits->list.items[i];
        visits->stretches_met += trains(visit);
        enum phase_kind phase = phase_of_stack(visits->roles, visits->accounts, visit->stack);
        if (visit->kind == VISIT_MODEL && !phase)
            phase = phase_of_call(visits, visit->stack);
        if (visit->kind == VISIT_MODEL && !phase)
            phase =
                phase_of_shared_call(visits, visit->stack, visits->stretches_met == last_stretch);
        visit->phase = (uint8_t)phase;
        /* A line that runs once among a phase's loops, such as a last batch's, does not end it. */
        visit->is_sure = phase || trains(visit) ||
                         (visit->kind == VISIT_MODEL && is_part_of_step(visits, visit->stack));
    }
}

static void fill_middles(struct phase_visits *visits) {
    struct visit *sure = NULL;
    VEC_EACH (visit, &visits->list) {
        if (!visit->is_sure)
            continue;
        for (; sure && visit->phase && sure->phase == visit->phase && ++sure < visit;) {
            sure->phase = visit->phase;
            if (sure->stack)
                map_put(&visits->inside, sure->stack, visit->phase);
        }
        sure = visit;
    }
}

/* A phase reaches over the work at its ends that is also seen between its calls of the model. */
static void fill_end(const struct phase_visits *visits, struct visit *visit,
                     const struct visit *neighbour) {
    if (neighbour->phase && !visit->is_sure && !visit->phase &&
        map_get(&visits->inside, visit->stack) == neighbour->phase)
        visit->phase = neighbour->phase;
}

void phase_visits_find(struct phase_visits *visits, const struct marker *markers, size_t count) {
    if (!visits->roles)
        return;
    list_visits(visits, markers, count);
    VEC_EACH (visit, &visits->list)
        if (!visit->goes_on)
            count_visit(visits, visit);
    if (!visits->backwards && !visits->optimizers)
        return;
    judge_calls(visits);
    place_sure_visits(visits);
    fill_middles(visits);
    struct visit *list = visits->list.items;
    for (size_t i = 1; i < visits->list.count; i++)
        fill_end(visits, &list[i], &list[i - 1]);
    for (size_t i = visits->list.count; i-- > 1;)
        fill_end(visits, &list[i - 1], &list[i]);
}

void phase_visits_break(struct phase_visits *visits) {
    visits->is_cut = true;
    visits->stretch++;
}

void phase_visits_free(struct phase_visits *visits) {
    VEC_FREE(&visits->list);
    VEC_FREE(&visits->places);
    map_free(&visits->place_index);
    map_free(&visits->inside);
}
