#include "explain/measure/startup.h"

#include "util/tally.h"

DEFINE_ORDER(compare_times, struct sample, COMPARE(a->time, b->time))

static uint64_t key_of(const struct stack_role_table *table, uint32_t stack) {
    const struct stack_roles *roles = stack_roles_of(table, stack);
    return roles->purpose == CAUSE_COMPILE ? pair_key(STARTUP_COMPILES, 0)
           : roles->importing              ? pair_key(STARTUP_IMPORTS, 0)
                                           : pair_key(STARTUP_AT_LINE, classify_site(table, stack));
}

typedef VEC(struct stack_time) time_list;

static uint32_t longest_stack(const struct stack_role_table *table, const time_list *times,
                              uint64_t key) {
    struct tally callees = {0};
    VEC_EACH (time, times)
        if (key_of(table, time->stack) == key)
            tally_add(&callees, 1ULL + stack_roles_of(table, time->stack)->callee, time->ns);
    uint64_t callee = tally_largest(&callees).key - 1;
    VEC_EACH (time, times)
        if (key_of(table, time->stack) == key &&
            stack_roles_of(table, time->stack)->callee == callee)
            return time->stack;
    return 0;
}

void startup_measure(struct device_report *device, const struct analysis *analysis,
                     uint32_t process, int64_t from, int64_t to) {
    const struct stack_role_table *table = &analysis->roles;
    if (analysis->catalog.history.detail_start || process >= analysis->blame.main_threads.count)
        return;
    AUTO_FREE VEC(struct sample) seen = {0};
    VEC_EACH (sample, &analysis->whereabouts.list)
        if (sample->thread == analysis->blame.main_threads.items[process] && sample->time >= from &&
            sample->time < to)
            VEC_PUSH(&seen, *sample);
    VEC_SORT(&seen, compare_times);
    AUTO_FREE time_list times = {0};
    struct tally parts = {0};
    for (size_t i = 1; i < seen.count; i++) {
        struct stack_time time = {.stack = seen.items[i].stack,
                                  .ns = seen.items[i].time - seen.items[i - 1].time};
        if (phase_of_stack(table, &analysis->accounts, time.stack))
            continue;
        VEC_PUSH(&times, time);
        tally_add(&parts, key_of(table, time.stack), time.ns);
    }
    struct tally_entry longest[STARTUP_PARTS];
    tally_finish(&parts, longest, STARTUP_PARTS);
    for (size_t i = 0; i < STARTUP_PARTS && longest[i].key; i++) {
        uint32_t stack = longest_stack(table, &times, longest[i].key);
        device->startup[i] = (struct startup_part){(enum startup_kind)(longest[i].key >> 32),
                                                   {.stack = stack,
                                                    .site = (uint32_t)longest[i].key,
                                                    .callee = stack_roles_of(table, stack)->callee,
                                                    .ns = longest[i].ns}};
    }
}
