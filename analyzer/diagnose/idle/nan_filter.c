/* The Transformers trainer's test of each loss for NaN and infinity. */
#include "diagnose/idle/removals.h"
#include "diagnose/settings.h"

static bool is_filter(const struct stack_times *stacks, uint32_t stack) {
    return (facts_of(stacks, stack) & CODE_TESTS_FOR_NANS) &&
           frame_shows(stacks->catalog, stacks->catalog->stacks.items[stack].frame,
                       SIGNS({"transformers/trainer.py", NULL}));
}

static bool applies(const struct evidence *evidence) {
    const struct stack_times *stacks = &evidence->idle->stacks;
    int64_t ns = 0;
    VEC_EACH (time, stacks)
        ns += is_filter(stacks, time->stack) ? time->ns : 0;
    return leads_read_backs(evidence->idle, ns);
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    VEC_EACH (share, &scenario->host_time->shares)
        if (is_filter(&evidence->idle->stacks, share->stack))
            remove_with_work(scenario, share);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SET_FIX(finding,
            tr("set %s in the TrainingArguments. Risk: a NaN loss then shows in the logged mean; "
               "training is the same."),
            advise_name(evidence, finding, "logging_nan_inf_filter", "", "False").text);
}

const struct diagnosis NAN_FILTER = {
    .id = "nan_filter",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .headline = TR_LATER("It runs dry each time the Trainer tests the loss for NaN."),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .describe = describe,
};
