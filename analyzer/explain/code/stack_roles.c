#include "explain/code/stack_roles.h"

#include "util/map.h"

static bool gives_purpose(const struct traits *callers, struct frame_facts facts) {
    return facts.purpose && !(callers->purpose && (facts.roles & FRAME_YIELDS));
}

/* The innermost purpose wins. User code called by a library has it only if the library wraps it. */
static struct traits extend(struct traits traits, uint32_t frame, struct frame_facts facts) {
    if (facts.roles & FRAME_USER) {
        traits.site = frame;
        traits.purpose = traits.wrapping_purpose;
        traits.in_framework = traits.in_queue = traits.decides = false;
        traits.library = traits.purpose == CAUSE_LOGGING ? traits.library : LIBRARY_NONE;
    }
    traits.library = traits.library ? traits.library : facts.library;
    if (facts.roles & FRAME_STAND_IN)
        traits.stand_in = frame;
    if (gives_purpose(&traits, facts)) {
        if (facts.purpose != traits.purpose)
            traits.entry = traits.site;
        traits.purpose = facts.purpose;
        if (facts.roles & FRAME_WRAPS_USER)
            traits.wrapping_purpose = facts.purpose;
        if (facts.loading)
            traits.loading = facts.loading;
    }
    traits.in_framework |= (facts.roles & FRAME_FRAMEWORK) != 0;
    traits.in_model |= (facts.roles & FRAME_MODEL) != 0;
    traits.in_backward |= (facts.roles & FRAME_BACKWARD) != 0;
    traits.in_queue |= (facts.roles & FRAME_QUEUE) != 0;
    traits.decides |= (facts.roles & FRAME_DECIDES) != 0;
    traits.shapes |= (facts.roles & FRAME_SHAPES) != 0;
    traits.importing |= (facts.roles & FRAME_IMPORT) != 0;
    traits.in_cell |= (facts.roles & FRAME_RUNS_CELL) != 0;
    traits.awaits_cell = (traits.awaits_cell || (facts.roles & FRAME_SERVES_CELLS)) &&
                         !(facts.roles & (FRAME_RUNS_CELL | FRAME_USER));
    return traits;
}

/* The label is whatever gave the purpose, else the outermost operator, since that is the one that
 * the user wrote, else the innermost range. */
static struct traits relabel(struct traits traits, uint32_t id, const struct frame *frame,
                             struct frame_facts facts) {
    if (!frame_is_label(frame)) {
        traits.has_code = true;
        traits.is_python = !frame->module;
        traits.in_operator &= !traits.is_python;
        traits.label = traits.purpose || traits.in_operator ? traits.label : traits.range;
        return traits;
    }
    bool says_more = !traits.purpose && !traits.in_operator && !(facts.roles & FRAME_STEP) &&
                     (frame->kind != FRAME_IS_CALL || !traits.label);
    if (gives_purpose(&traits, facts) || says_more) {
        traits.label = id;
        traits.range = frame->kind == FRAME_IS_RANGE ? id : traits.range;
    }
    traits.in_operator |= frame->kind == FRAME_IS_OPERATOR;
    return traits;
}

/* Where PyTorch marks its loader's time itself, a user's range of a like name holds more. */
static void drop_needless_guesses(struct trait_table *table, size_t first) {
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
static struct traits note_duty(struct traits traits, uint32_t caller, const struct frame *frame,
                               struct frame_facts facts) {
    if (facts.roles & FRAME_SPAWNS)
        return (struct traits){.is_python = true,
                               .has_code = true,
                               .just_spawned = true,
                               .origin =
                                   traits.purpose == CAUSE_DATA_LOADING ? caller : traits.origin};
    traits.relays |= traits.just_spawned && (facts.roles & FRAME_RELAYS);
    traits.duty = traits.just_spawned ? (uint32_t)hash_words(frame->function, traits.origin) | 1
                                      : traits.duty;
    traits.just_spawned = false;
    return traits;
}

void traits_update(struct trait_table *table) {
    const struct catalog *catalog = table->catalog;
    VEC_EXTEND(&table->frames, 1);
    VEC_EXTEND(&table->stacks, 1);
    size_t first_new = table->frames.count;
    while (table->frames.count < catalog->frames.count)
        VEC_PUSH(&table->frames,
                 rules_examine(catalog, &catalog->frames.items[table->frames.count]));
    drop_needless_guesses(table, first_new);
    while (table->stacks.count < catalog->stacks.count) {
        struct stack stack = catalog->stacks.items[table->stacks.count];
        struct frame_facts facts = table->frames.items[stack.frame];
        /* nvcc puts a host function with the kernel's own name and line above its stub. */
        uint32_t caller = facts.roles & FRAME_LAUNCH_STUB
                              ? catalog->stacks.items[stack.caller].caller
                              : stack.caller;
        struct traits traits = relabel(table->stacks.items[caller], stack.frame,
                                       &catalog->frames.items[stack.frame], facts);
        if (!is_part_of_line(catalog, traits.site, stack.frame, facts))
            traits = extend(traits, stack.frame, facts);
        traits = note_duty(traits, caller, &catalog->frames.items[stack.frame], facts);
        if ((facts.roles & FRAME_OPTIMIZER) && !traits.optimizer)
            traits.optimizer = (uint32_t)table->stacks.count;
        VEC_PUSH(&table->stacks, traits);
    }
}

void traits_free(struct trait_table *table) {
    VEC_FREE(&table->frames);
    VEC_FREE(&table->stacks);
}
