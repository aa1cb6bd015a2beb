#include "explain/timeline/flame_graph.h"

#include "explain/timeline/choose_excerpts.h"

#define DEPTH_MAX 48U
#define NODE_SHARE_MIN 0.0005

struct growing_node {
    struct flame_node node;
    int64_t causes[CAUSE_COUNT];
};

struct builder {
    const struct analysis *analysis;
    VEC(struct growing_node) nodes;
    struct map index;
    VEC(uint32_t) path; /* frames, innermost first */
};

static bool is_users(const struct builder *builder, uint32_t frame) {
    return (builder->analysis->roles.frames.items[frame].roles & FRAME_USER) != 0;
}

static bool is_library(const struct builder *builder, uint32_t frame) {
    return frame && !is_users(builder, frame) &&
           builder->analysis->catalog.frames.items[frame].kind != FRAME_IS_RANGE;
}

static void push_frames(struct builder *builder, uint32_t stack) {
    const struct stack *stacks = builder->analysis->catalog.stacks.items;
    for (uint32_t inner = 0; stack; inner = stacks[stack].frame, stack = stacks[stack].caller)
        if (!is_library(builder, inner) || !is_library(builder, stacks[stack].frame) ||
            !is_library(builder, stacks[stacks[stack].caller].frame))
            VEC_PUSH(&builder->path, stacks[stack].frame);
}

/* With no frame, the child is a cause. */
static uint32_t descend(struct builder *builder, uint32_t parent, uint32_t frame,
                        const struct share *share) {
    uint64_t key = hash_words(pair_key(parent, frame), frame ? 0 : share->cause + 1U);
    uint32_t child = map_get(&builder->index, key);
    if (!child) {
        struct flame_node node = {
            .parent = parent, .frame = frame, .is_users = frame && is_users(builder, frame)};
        child = (uint32_t)VEC_PUSH(&builder->nodes, (struct growing_node){.node = node});
        map_put(&builder->index, key, child);
    }
    builder->nodes.items[child].node.ns += share->amount.ns;
    builder->nodes.items[child].causes[share->cause] += share->amount.ns;
    return child;
}

/* The stack of the thread that waits comes before that of the thread that it waits for. */
static void add_share(struct builder *builder, const struct share *share) {
    const struct stack_role_table *roles = &builder->analysis->roles;
    const struct account *account = &builder->analysis->accounts.list.items[share->account];
    uint32_t own = share->sample                                 ? share->sample
                   : account->activity == ACTIVITY_BETWEEN_CALLS ? account->next_stack
                                                                 : account->stack;
    uint32_t via = account->via;
    if (share->cause == CAUSE_SYNC && account->sync_stack && account->activity != CALL_SYNC &&
        share->site == classify_site(roles, account->sync_stack)) {
        own = account->sync_stack;
        via = 0;
    }
    bool is_unplaced = share->inferred && !share->site && !share->label;
    builder->path.count = 0;
    if (!is_unplaced &&
        (stack_roles_of(roles, own)->is_python || !stack_roles_of(roles, via)->is_python ||
         catalog_is_imported(&builder->analysis->catalog)))
        push_frames(builder, own);
    push_frames(builder, via);
    uint32_t node = 0;
    for (size_t depth = 1; depth <= MIN(builder->path.count, DEPTH_MAX); depth++)
        if (builder->path.items[builder->path.count - depth])
            node = descend(builder, node, builder->path.items[builder->path.count - depth], share);
    descend(builder, node, 0, share);
    builder->nodes.items->node.ns += share->amount.ns;
    builder->nodes.items->causes[share->cause] += share->amount.ns;
}

static void add_totals(struct builder *builder, const totals *amounts, double crowding) {
    const struct accounts *accounts = &builder->analysis->accounts;
    AUTO_FREE share_list shares = {0};
    classify_totals(&builder->analysis->line_roles, accounts, amounts, &shares, crowding);
    VEC_EACH (share, &shares)
        if (accounts->list.items[share->account].role == ROLE_IDLE && share->amount.ns > 0)
            add_share(builder, share);
}

static totals find_totals(const struct analysis *concluded, const struct device_report *device) {
    const struct steps *steps = &concluded->ledgers.items[device->number].steps;
    totals amounts = {0};
    VEC_EACH (candidate, &steps->candidates) {
        if (device->has_steps && candidate->boundaries &&
            candidate->anchor.key == whole_run_digest(concluded, device)->anchor) {
            totals_between(&amounts, &candidate->at_start, &candidate->at_end);
            return amounts;
        }
    }
    totals_copy(&amounts, &steps->totals);
    return amounts;
}

static flame keep_largest(const struct builder *builder, size_t nodes_max) {
    double least = NODE_SHARE_MIN * (double)builder->nodes.items->node.ns / 2;
    for (size_t count = SIZE_MAX; count > nodes_max;) {
        least = MAX(2 * least, 1);
        count = 0;
        VEC_EACH (grown, &builder->nodes)
            count += (double)grown->node.ns >= least;
    }
    flame kept = {0};
    AUTO_FREE uint32_t *places = allocate(builder->nodes.count * sizeof *places);
    VEC_EACH (grown, &builder->nodes) {
        struct flame_node node = grown->node;
        node.parent = places[node.parent];
        node.cause = largest_cause(grown->causes);
        if ((double)node.ns >= least)
            places[grown - builder->nodes.items] = (uint32_t)VEC_PUSH(&kept, node);
    }
    return kept;
}

flame flame_build(const struct analysis *concluded, const struct device_report *device,
                  size_t nodes_max) {
    struct builder builder = {.analysis = concluded};
    VEC_PUSH(&builder.nodes, (struct growing_node){0});
    AUTO_FREE totals amounts = find_totals(concluded, device);
    add_totals(&builder, &amounts, concluded->ledgers.items[device->number].crowding);
    flame kept = keep_largest(&builder, nodes_max);
    VEC_FREE(&builder.nodes);
    VEC_FREE(&builder.path);
    map_free(&builder.index);
    return kept;
}
