#include "explain/ledger/step_markers.h"

#define STEP_KEY 1U
#define CELL_STEP_KEY 2U

/* Several processes may share the device; the first to take a step sets the pace. */
static bool begins_step(struct marking *marking, const struct work *work) {
    const trace_range_list *steps = &marking->ranges->steps;
    /* A lone step has no next one to take in the gap before its first launch. */
    const struct trace_range *step =
        steps->count == 1 && work->start >= steps->items->start && work->start < steps->items->end
            ? steps->items
            : trace_ranges_find(marking->ranges, steps, &work->submission);
    const struct trace_range *last = marking->last_step;
    if (!step || (last && (step <= last || step->process != last->process)))
        return false;
    marking->first_step = last ? marking->first_step : step;
    marking->last_step = step;
    marking->annotated_steps++;
    return true;
}

/* Code tells kernels apart better than a grid, which changes with the input's shape. Ranges are
 * left out, since their names may differ from step to step. */
static uint64_t work_key(const struct work *work, uint32_t stack, const struct stack_roles *roles,
                         bool after_sync) {
    uint64_t shape = !roles->has_code            ? work->size
                     : work->kind == WORK_KERNEL ? 0
                                                 : (uint64_t)__builtin_clzll(work->size | 1) / 4;
    uint32_t origin = roles->has_code ? stack : roles->in_operator ? roles->label : stack != 0;
    uint64_t what = pair_key(work->name, (uint32_t)work->kind << 1 | after_sync);
    return hash_words(hash_words(what, origin), shape);
}

/* A loop that is edited and run again has a new stack, but its steps join the earlier ones. */
static uint64_t optimizer_key(struct marking *marking, const struct stack_roles *roles) {
    if (roles->in_cell && !marking->cell_optimizer)
        marking->cell_optimizer = roles->optimizer;
    return roles->optimizer == marking->cell_optimizer ? CELL_STEP_KEY
                                                       : hash_words(0, roles->optimizer);
}

void marking_add(struct marking *marking, struct steps *steps, const struct blame *blame,
                 const struct work *work, bool after_sync) {
    if (trace_ranges_find(marking->ranges, &marking->ranges->startup, &work->submission)) {
        marking->saw_startup = true;
        return;
    }
    uint32_t stack = blame_submission_stack(blame, &work->submission);
    const struct stack_roles *roles = stack_roles_of(blame->roles, stack);
    bool enters_optimizer = roles->optimizer && !marking->in_optimizer;
    if (stack)
        marking->in_optimizer = roles->optimizer != 0;
    if (begins_step(marking, work)) {
        steps_mark(steps, work->start, STEP_KEY, BASIS_ANNOTATION);
    } else if (enters_optimizer) {
        steps_mark(steps, work->start, optimizer_key(marking, roles), BASIS_OPTIMIZER);
    } else {
        /* A model that is too large for the GPU has each layer moved there in turn. */
        bool in_model = roles->in_model || roles->moves_weights;
        struct marker *marker =
            steps_mark(steps, work->start, work_key(work, stack, roles, after_sync),
                       roles->site && !in_model ? BASIS_LOOP : BASIS_REPEAT);
        marker->in_model = in_model;
        marker->is_download = work->kind == WORK_DOWNLOAD;
        marker->is_upload = work->kind == WORK_UPLOAD;
        marker->meets_host = after_sync || is_transfer(work->kind);
        marker->has_code = roles->has_code;
    }
    VEC_LAST(&steps->markers)->is_hooked = work->flags & WORK_HOOKED;
    /* Python that autograd's thread runs, as to recompute a layer, is a part of the backward pass.
     */
    uint32_t borrowed = blame->threads.items[work->submission.thread].borrowed_stack;
    VEC_LAST(&steps->markers)->stack =
        stack_roles_of(blame->roles, borrowed)->in_model ? borrowed : stack;
}

void marking_follow(struct marking *marking, const struct blame *blame, const struct work *work) {
    uint32_t stack = blame_submission_stack(blame, &work->submission);
    if (stack)
        marking->in_optimizer = stack_roles_of(blame->roles, stack)->optimizer != 0;
}

void marking_close(const struct marking *marking, struct steps *steps, int64_t window_end) {
    if (marking->annotated_steps == (steps->is_warm ? 1 : 2))
        steps_mark(steps, window_end, STEP_KEY, BASIS_ANNOTATION);
}
