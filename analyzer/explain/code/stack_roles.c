#include "explain/code/stack_roles.h"

#include "frameworks/packages.h"
#include "model/phases.h"
#include "util/map.h"

static bool gives_purpose(const struct stack_roles *callers, struct frame_facts facts) {
    return facts.purpose && !(callers->purpose && (facts.roles & FRAME_YIELDS));
}

/* It is the first function below the site that does more than call others. A transform is often a
 * list of transforms, so there the innermost says most. */
static void note_callee(struct stack_roles *roles, uint32_t frame, struct frame_facts facts) {
    bool passes_on =
        (facts.roles & FRAME_PASSES_ON) && (!facts.purpose || facts.purpose == CAUSE_DATA_LOADING);
    bool is_transform =
        roles->purpose == CAUSE_DATA_LOADING && (facts.roles & FRAME_IS_CALLABLE) && !passes_on;
    if (facts.roles & FRAME_USER) {
        roles->callee = 0;
    } else if ((facts.roles & FRAME_LIBRARY) && !(facts.roles & FRAME_MOVES_WEIGHTS) &&
               !roles->moves_weights &&
               (!roles->callee || roles->callee_passes_on || is_transform)) {
        roles->callee = frame;
        roles->callee_passes_on = passes_on;
    }
}

/* A program that is installed as a package has no other code to stand for the user's. */
static struct frame_facts adopt_program(struct stack_roles *roles, const struct catalog *catalog,
                                        uint32_t frame, struct frame_facts facts) {
    uint32_t file = catalog->frames.items[frame].file;
    if (facts.roles & FRAME_USER)
        roles->program = roles->awaits_program = 0;
    roles->awaits_program |= (facts.roles & FRAME_STARTS_PROGRAM) && !roles->site;
    if (!(facts.roles & FRAME_MAY_BE_PROGRAM))
        return facts;
    roles->program = roles->awaits_program ? file : roles->program;
    roles->awaits_program = false;
    if (roles->program &&
        packages_are_same(catalog_text(catalog, roles->program), catalog_text(catalog, file)))
        facts.roles |= FRAME_USER;
    return facts;
}

/* A name counts only in the user's code, and not against what a framework says. */
static void note_phase(struct stack_roles *roles, uint32_t caller, struct frame_facts facts) {
    if ((facts.roles & FRAME_MODEL) && !roles->in_model)
        roles->model_call = caller;
    roles->trains |= (facts.roles & FRAME_TRAINS) != 0;
    bool is_sure = !(facts.roles & FRAME_GUESS);
    if (!(facts.roles & (FRAME_EVALUATES | FRAME_ROLLS_OUT)) || roles->in_model ||
        (!is_sure && (roles->phase_is_sure || !(facts.roles & FRAME_USER))))
        return;
    roles->phase_call = caller;
    roles->phase = facts.roles & FRAME_EVALUATES ? PHASE_EVALUATION : PHASE_OTHER;
    roles->phase_is_sure = is_sure;
}

/* The innermost purpose wins. User code called by a library has it only if the library wraps it. */
static struct stack_roles extend(struct stack_roles roles, uint32_t frame,
                                 struct frame_facts facts) {
    note_callee(&roles, frame, facts);
    if (facts.roles & FRAME_USER) {
        roles.site = frame;
        roles.purpose = roles.wrapping_purpose;
        roles.in_framework = roles.in_queue = roles.decides = false;
        roles.library = roles.purpose == CAUSE_LOGGING ? roles.library : LIBRARY_NONE;
    }
    roles.library = roles.library ? roles.library : facts.library;
    if (facts.roles & FRAME_STAND_IN)
        roles.stand_in = frame;
    if (gives_purpose(&roles, facts)) {
        if (facts.purpose != roles.purpose)
            roles.entry = roles.site;
        roles.purpose = facts.purpose;
        if (facts.roles & FRAME_WRAPS_USER)
            roles.wrapping_purpose = facts.purpose;
        if (facts.loading)
            roles.loading = facts.loading;
    }
    roles.in_framework |= (facts.roles & FRAME_FRAMEWORK) != 0;
    roles.in_model |= (facts.roles & FRAME_MODEL) != 0;
    roles.moves_weights |= (facts.roles & FRAME_MOVES_WEIGHTS) != 0;
    roles.in_backward |= (facts.roles & FRAME_BACKWARD) != 0;
    roles.in_queue |= (facts.roles & FRAME_QUEUE) != 0;
    roles.decides |= (facts.roles & FRAME_DECIDES) != 0;
    roles.shapes |= (facts.roles & FRAME_SHAPES) != 0;
    roles.importing |= (facts.roles & FRAME_IMPORT) != 0;
    roles.in_cell |= (facts.roles & FRAME_RUNS_CELL) != 0;
    roles.awaits_cell = (roles.awaits_cell || (facts.roles & FRAME_SERVES_CELLS)) &&
                        !(facts.roles & (FRAME_RUNS_CELL | FRAME_USER));
    return roles;
}

/* The label is whatever gave the purpose, else the outermost operator, since that is the one that
 * the user wrote, else the innermost range. */
static struct stack_roles relabel(struct stack_roles roles, uint32_t id, const struct frame *frame,
                                  struct frame_facts facts) {
    if (!frame_is_label(frame)) {
        roles.has_code = true;
        roles.is_python = !frame->module;
        roles.in_operator &= !roles.is_python;
        roles.label = roles.purpose || roles.in_operator ? roles.label : roles.range;
        return roles;
    }
    bool says_more = !roles.purpose && !roles.in_operator && !(facts.roles & FRAME_STEP) &&
                     (frame->kind != FRAME_IS_CALL || !roles.label);
    if (gives_purpose(&roles, facts) || says_more) {
        roles.label = id;
        roles.range = frame->kind == FRAME_IS_RANGE ? id : roles.range;
    }
    roles.in_operator |= frame->kind == FRAME_IS_OPERATOR;
    return roles;
}

/* Where PyTorch marks its loader's time itself, a user's range of a like name holds more. */
static void drop_needless_guesses(struct stack_role_table *table, size_t first) {
    bool loading_is_marked = false;
    for (size_t id = first; id < table->frames.count; id++)
        loading_is_marked |= table->catalog->frames.items[id].kind == FRAME_IS_RANGE &&
                             table->frames.items[id].purpose == CAUSE_DATA_LOADING &&
                             !(table->frames.items[id].roles & FRAME_GUESS);
    for (size_t id = first; loading_is_marked && id < table->frames.count; id++)
        if (table->frames.items[id].purpose == CAUSE_DATA_LOADING &&
            (table->frames.items[id].roles & FRAME_GUESS))
            table->frames.items[id] = (struct frame_facts){0};
}

/* A comprehension or lambda counts as the line that it is written in. */
static bool is_part_of_line(const struct catalog *catalog, uint32_t site, uint32_t frame,
                            struct frame_facts facts) {
    const struct frame *outer = &catalog->frames.items[site];
    const struct frame *inner = &catalog->frames.items[frame];
    return (facts.roles & FRAME_INLINE) && outer->file == inner->file &&
           inner->line >= outer->line && inner->line - outer->line < STATEMENT_LINES;
}

/* A forked worker's stack begins with the frames of the loop that started it. They say only
 * which loader it belongs to. */
static struct stack_roles note_task(struct stack_roles roles, uint32_t caller,
                                    const struct frame *frame, struct frame_facts facts) {
    if (facts.roles & FRAME_SPAWNS)
        return (struct stack_roles){.program = roles.program,
                                    .is_python = true,
                                    .has_code = true,
                                    .just_spawned = true,
                                    .origin = roles.purpose == CAUSE_DATA_LOADING ? caller
                                                                                  : roles.origin};
    roles.relays |= roles.just_spawned && (facts.roles & FRAME_RELAYS);
    roles.task =
        roles.just_spawned ? (uint32_t)hash_words(frame->function, roles.origin) | 1 : roles.task;
    roles.just_spawned = false;
    return roles;
}

void stack_roles_update(struct stack_role_table *table) {
    const struct catalog *catalog = table->catalog;
    VEC_EXTEND(&table->frames, 1);
    VEC_EXTEND(&table->stacks, 1);
    size_t first_new = table->frames.count;
    while (table->frames.count < catalog->frames.count)
        VEC_PUSH(&table->frames,
                 frame_examine(catalog, &catalog->frames.items[table->frames.count]));
    drop_needless_guesses(table, first_new);
    while (table->stacks.count < catalog->stacks.count) {
        struct stack stack = catalog->stacks.items[table->stacks.count];
        struct frame_facts facts = table->frames.items[stack.frame];
        /* nvcc puts a host function with the kernel's own name and line above its stub. */
        uint32_t caller = facts.roles & FRAME_LAUNCH_STUB
                              ? catalog->stacks.items[stack.caller].caller
                              : stack.caller;
        struct stack_roles roles = relabel(table->stacks.items[caller], stack.frame,
                                           &catalog->frames.items[stack.frame], facts);
        facts = adopt_program(&roles, catalog, stack.frame, facts);
        note_phase(&roles, caller, facts);
        if (!is_part_of_line(catalog, roles.site, stack.frame, facts))
            roles = extend(roles, stack.frame, facts);
        roles = note_task(roles, caller, &catalog->frames.items[stack.frame], facts);
        if ((facts.roles & FRAME_OPTIMIZER) && !roles.optimizer)
            roles.optimizer = (uint32_t)table->stacks.count;
        VEC_PUSH(&table->stacks, roles);
    }
}

void stack_roles_free(struct stack_role_table *table) {
    VEC_FREE(&table->frames);
    VEC_FREE(&table->stacks);
}
