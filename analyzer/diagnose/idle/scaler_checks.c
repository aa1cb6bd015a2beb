/* GradScaler's test for overflow, which a fused optimizer makes on the GPU. */
#include "diagnose/settings.h"

#define OVERFLOW_TEST SIGNS({"amp/grad_scaler.py", "_maybe_opt_step"})

static bool applies(const struct evidence *evidence) {
    const struct stack_times *stacks = &evidence->idle->stacks;
    const struct sign *in_step = SIGNS({"torch/optim/", NULL});
    return setting_name(evidence, KNOB_FUSED_OPTIMIZER) &&
           leads_read_backs(evidence->idle,
                            time_under(stacks, OVERFLOW_TEST) - time_under(stacks, in_step));
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    VEC_EACH (share, &scenario->host_time->shares)
        if ((share->cause == CAUSE_SYNC || share->cause == CAUSE_TRANSFER) &&
            stack_shows(evidence->device->catalog, share->stack, OVERFLOW_TEST))
            scenario_remove_share(scenario, share, 1, DROP_ALWAYS);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SET_FIX(finding,
            tr("set %s, which makes that test on the GPU. Adam, AdamW and SGD have it. Risk: "
               "rounding differs a little."),
            advise_setting(evidence, finding, KNOB_FUSED_OPTIMIZER, "", NULL).text);
}

const struct diagnosis SCALER_CHECKS = {
    .id = "scaler_checks",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .headline = TR_LATER("It runs dry each time GradScaler tests for overflow."),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .describe = describe,
};
