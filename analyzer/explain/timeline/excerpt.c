#include "explain/timeline/excerpt.h"

struct excerpt_builder excerpt_builder_open(const struct kept_events *kept,
                                            const struct analysis *concluded, uint32_t device) {
    struct excerpt_builder builder = {kept, concluded, device, .labels = {.concluded = concluded}};
    VEC_EXTEND(&builder.actions, 1);
    return builder;
}

void excerpt_builder_free(struct excerpt_builder *builder) {
    gap_labels_free(&builder->labels);
    VEC_FREE(&builder->actions);
    map_free(&builder->index);
}

uint32_t excerpt_action(struct excerpt_builder *builder, struct action action, uint32_t stack) {
    action.site = classify_site(&builder->concluded->roles, stack);
    if (action.kind == ACTION_CODE)
        action.innermost = builder->concluded->catalog.stacks.items[stack].frame;
    else if (!action.site)
        action.site = stack_roles_of(&builder->concluded->roles, stack)->label;
    uint64_t key = hash_words(
        hash_words(pair_key(action.name, action.target), pair_key(action.site, action.innermost)),
        pair_key(action.kind, (uint32_t)action.detail << 1 | action.is_estimated));
    uint32_t id = map_get(&builder->index, key);
    if (!id)
        map_put(&builder->index, key, id = (uint32_t)VEC_PUSH(&builder->actions, action));
    return id;
}

uint32_t excerpt_work_action(struct excerpt_builder *builder, const struct kept_work *work) {
    return excerpt_action(builder,
                          (struct action){.kind = ACTION_WORK,
                                          .detail = work->kind,
                                          .name = work->name,
                                          .is_estimated = (work->flags & WORK_ESTIMATED) != 0},
                          work->stack);
}

void excerpt_free(struct excerpt *excerpt) {
    VEC_EACH (row, &excerpt->rows)
        VEC_FREE(&row->slices);
    VEC_FREE(&excerpt->rows);
    VEC_FREE(&excerpt->idle);
    VEC_FREE(&excerpt->gaps);
    VEC_FREE(&excerpt->links);
}
