#include "explain/code/notebook_cells.h"

static struct shell *shell_of(shell_list *shells, uint32_t thread) {
    VEC_EACH (shell, shells)
        if (shell->thread == thread)
            return shell;
    VEC_PUSH(shells, (struct shell){.thread = thread});
    return VEC_LAST(shells);
}

void cells_observe(shell_list *shells, struct stack_role_table *roles, const struct call *call) {
    if (catalog_is_imported(roles->catalog))
        return;
    if (call->stack >= roles->stacks.count)
        stack_roles_update(roles);
    if (!stack_roles_of(roles, call->stack)->awaits_cell)
        return;
    struct shell *shell = shell_of(shells, call->thread);
    struct rest *last = shell->rests.count ? VEC_LAST(&shell->rests) : NULL;
    if (last && call->start <= last->end)
        last->end = MAX(last->end, call->end);
    else
        VEC_PUSH(&shell->rests, (struct rest){call->start, call->end});
}

bool cells_rested(const shell_list *shells, uint32_t thread, int64_t from, int64_t to) {
    VEC_EACH (shell, shells) {
        if (from >= to || (thread != ANY_SHELL && thread != shell->thread))
            continue;
        size_t first = VEC_SEARCH(rest, &shell->rests, rest->end > from);
        if (first < shell->rests.count && shell->rests.items[first].start < to)
            return true;
    }
    return false;
}

void cells_retire(shell_list *shells, int64_t before) {
    VEC_EACH (shell, shells) {
        size_t ended = VEC_SEARCH(rest, &shell->rests, rest->end >= before);
        VEC_DROP_FIRST(&shell->rests, ended - (ended > 0));
    }
}

void cells_free(shell_list *shells) {
    VEC_EACH (shell, shells)
        VEC_FREE(&shell->rests);
    VEC_FREE(shells);
}
