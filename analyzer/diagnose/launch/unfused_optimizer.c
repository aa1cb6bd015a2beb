/* An optimizer that launches many kernels, where its fused form launches a few. */
#include "diagnose/launch/remedy.h"
#include "diagnose/settings.h"

/* What fusing removes of the host's time in the update itself. Gathering the parameters stays. */
#define LOOP_SAVING 0.95
/* Launching the fused update takes as long as launching so many foreach operations. */
#define FUSED_OPERATIONS 1.4
/* On the GPU, one pass over the parameters takes the place of about three. */
#define WORK_SAVING_MAX 0.6
/* Where the stacks do not set the update apart: its usual part of the optimizer's step. */
#define UPDATE_SHARE 0.8

static bool is_open(const struct evidence *evidence) {
    enum optimizer_kind kind = evidence->device->launches.optimizer;
    return (kind == OPTIMIZER_LOOPS || kind == OPTIMIZER_FOREACH) &&
           setting_name(evidence, KNOB_FUSED_OPTIMIZER) &&
           !setting_is_as_advised(evidence, KNOB_FUSED_OPTIMIZER);
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct host_time *host_time = scenario->host_time;
    const struct launches *launches = &evidence->device->launches;
    double saving = launches->optimizer == OPTIMIZER_LOOPS
                        ? LOOP_SAVING
                        : MAX(1 - FUSED_OPERATIONS / MAX(launches->optimizer_operations, 1), 0);
    bool shows_update = false;
    VEC_EACH (at, &host_time->parts)
        shows_update |= (at->marks & MARK_UPDATE) != 0;
    VEC_EACH (share, &host_time->shares) {
        struct stack_part at = share_part(host_time, share);
        if (share->cause == CAUSE_LAUNCH && at.part == PART_OPTIMIZER &&
            (!shows_update || (at.marks & MARK_UPDATE)))
            scenario_remove_share(scenario, share, shows_update ? saving : saving * UPDATE_SHARE,
                                  DROP_NOTHING);
    }
    for (uint32_t stack = 0; stack < host_time->parts.count; stack++)
        if (host_time->parts.items[stack].part == PART_OPTIMIZER)
            scenario_work_at(scenario, stack)->removed = (float)MIN(saving, WORK_SAVING_MAX);
}

static struct label advise(const struct evidence *evidence, struct finding *finding) {
    struct label setting = advise_setting(evidence, finding, KNOB_FUSED_OPTIMIZER, NULL, NULL);
    /* PyTorch refuses the two together, but takes foreach=False. */
    bool has_foreach = !strcmp(name_in_source(evidence, "foreach").text, "True");
    if (has_foreach)
        advise_name(evidence, finding, "foreach", "True", "False");
    return format_label(has_foreach ? tr("set %s, in place of foreach=True") : tr("set %s"),
                        setting.text);
}

const struct remedy FUSE_OPTIMIZER = {.is_open = is_open, .change = change, .advise = advise};

static bool applies(const struct evidence *evidence) {
    return remedy_buys_enough(evidence, REMEDY_FUSE);
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    (void)replayed_ns;
    return remedy_step(evidence, REMEDY_FUSE);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SAY_FIRST(finding, tr("The optimizer is not fused, and launches %s in %s."),
              quantity_label(evidence->device->launches.eager[PART_OPTIMIZER], NOUN_KERNEL).text,
              evidence->period);
    SET_FIX(finding,
            tr("%s. Risk: rounding differs slightly, and it needs all parameters on the GPU and, "
               "for SGD, PyTorch 2.3."),
            advise(evidence, finding).text);
}

const struct diagnosis UNFUSED_OPTIMIZER = {
    .id = "unfused_optimizer",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .step_after = step_after,
    .describe = describe,
};
