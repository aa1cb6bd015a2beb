#include "explain/measure/stack_lists.h"

DEFINE_ORDER(compare_stacks, struct stack_time,
             COMPARE(a->stack, b->stack) ?: COMPARE(a->site, b->site))

void stack_list_add(stack_list *list, const struct classified *classified,
                    const struct share *share) {
    uint32_t callee = stack_roles_of(classified->roles, share->stack)->callee;
    if (classified->kept && share->stack)
        VEC_PUSH(list, (struct stack_time){share->stack, share->site, callee, 0, share->amount.ns});
}

struct stack_times stack_list_finish(stack_list *list, const struct classified *classified) {
    VEC_SORT(list, compare_stacks);
    size_t count = 0;
    VEC_EACH (time, list) {
        if (count && !compare_stacks(&list->items[count - 1], time))
            list->items[count - 1].ns += time->ns;
        else
            list->items[count++] = *time;
    }
    if (list->items)
        VEC_PUSH(classified->kept, list->items);
    return (struct stack_times){classified->roles->catalog, list->items, count};
}
