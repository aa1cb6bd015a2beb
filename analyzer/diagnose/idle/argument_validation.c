/* A library's checks of the values in its arguments, each of which reads a result back. */
#include "diagnose/idle/removals.h"
#include "diagnose/settings.h"

static const struct check {
    const struct sign *signs;
    const char *name;
    const char *value;
    const char *fix;
} CHECKS[] = {
    {SIGNS({"torch/distributions/distribution.py", "__init__"},
           {"torch/distributions/distribution.py", "_validate_sample"}),
     "validate_args", "False",
     TR_LATER("set %s in each distribution, or call "
              "torch.distributions.Distribution.set_default_validate_args(False) at the start. "
              "Risk: invalid parameters, such as NaNs, raise no error.")},
    {SIGNS({"torchmetrics/", "_binary_stat_scores_tensor_validation"},
           {"torchmetrics/", "_multiclass_stat_scores_tensor_validation"},
           {"torchmetrics/", "_multilabel_stat_scores_tensor_validation"},
           {"torchmetrics/", "_binary_confusion_matrix_tensor_validation"},
           {"torchmetrics/", "_multiclass_confusion_matrix_tensor_validation"},
           {"torchmetrics/", "_binary_precision_recall_curve_tensor_validation"},
           {"torchmetrics/", "_multiclass_precision_recall_curve_tensor_validation"}),
     "validate_args", "False",
     TR_LATER("set %s in each TorchMetrics metric. Risk: labels out of range raise no error.")},
    {SIGNS({"torchmetrics/aggregation.py", "_cast_and_nan_check_input"}), "nan_strategy",
     "\"disable\"",
     TR_LATER(
         "set %s in each MeanMetric, SumMetric or the like. Risk: one NaN spoils the result.")},
};

static const struct check *check_of(const struct cause_evidence *idle) {
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
        if (leads_read_backs(idle, time_under(&idle->stacks, CHECKS[i].signs)))
            return &CHECKS[i];
    return NULL;
}

static bool applies(const struct evidence *evidence) {
    return check_of(evidence->idle);
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    remove_code(evidence, scenario, (struct code_choice){.signs = check_of(evidence->idle)->signs});
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct check *check = check_of(evidence->idle);
    SAY(finding, tr("%s of %s comes from checks of arguments."),
        per_step(evidence, time_under(&evidence->idle->stacks, check->signs)).text,
        evidence->period);
    SET_FIX(finding, tr(check->fix),
            advise_name(evidence, finding, check->name, "", check->value).text);
}

const struct diagnosis ARGUMENT_VALIDATION = {
    .id = "argument_validation",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .headline = TR_LATER("It runs dry each time a library checks its arguments."),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .describe = describe,
};
