#include "diagnose/idle/removals.h"

#include "model/events.h"

void remove_with_work(struct scenario *scenario, const struct share *share) {
    const struct account *account = &scenario->host_time->accounts->list.items[share->account];
    scenario_remove_share(scenario, share, 1, DROP_ALWAYS);
    if (call_is_cuda(account->activity) && account->stack)
        scenario_work_at(scenario, account->stack)->removed = 1;
}

void remove_code(const struct evidence *evidence, struct scenario *scenario,
                 struct code_choice code) {
    const struct catalog *catalog = evidence->device->catalog;
    VEC_EACH (share, &scenario->host_time->shares) {
        bool is_chosen = (code.part && stack_is_in(catalog, share->stack, code.part)) ||
                         (code.signs && stack_shows(catalog, share->stack, code.signs));
        if (is_chosen && !(code.moves_to_gpu && share->cause == CAUSE_LAUNCH))
            remove_with_work(scenario, share);
    }
}

void remove_part_with(const struct evidence *evidence, struct scenario *scenario, uint32_t facts,
                      double part) {
    VEC_EACH (share, &scenario->host_time->shares)
        if (share->cause == evidence->cause &&
            (facts_of(&evidence->idle->stacks, share->stack) & facts))
            scenario_remove_share(scenario, share, part, DROP_NOTHING);
}
