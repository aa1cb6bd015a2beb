/* Gradients that are filled with zeroes, and so must be added to, where they could be dropped. */
#include "diagnose/launch/remedy.h"
#include "diagnose/settings.h"

/* What is left of zero_grad only walks over the parameters. */
#define ZEROING_SAVING 0.85

/* Dropping gradients launches nothing. A graph needs them to stay where they are. */
static bool is_open(const struct evidence *evidence) {
    const struct launches *launches = &evidence->device->launches;
    return launches->eager[PART_ZERO_GRAD] >= 1 && !launches->replays_graphs &&
           setting_name(evidence, KNOB_SET_TO_NONE);
}

/* Each kernel that zeroes a gradient has one in the backward pass that adds to it, which is about
 * as costly to launch. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct host_time *host_time = scenario->host_time;
    const struct launches *launches = &evidence->device->launches;
    double adding = MIN((double)launches->idle_ns[PART_ZERO_GRAD] * ZEROING_SAVING /
                            (double)MAX(launches->idle_ns[PART_BACKWARD], 1),
                        launches->eager[PART_ZERO_GRAD] / MAX(launches->eager[PART_BACKWARD], 1));
    VEC_EACH (share, &host_time->shares) {
        enum step_part part = share_part(host_time, share).part;
        if (share->cause == CAUSE_LAUNCH && (part == PART_ZERO_GRAD || part == PART_BACKWARD))
            scenario_remove_share(scenario, share, part == PART_ZERO_GRAD ? ZEROING_SAVING : adding,
                                  DROP_NOTHING);
    }
    for (uint32_t stack = 0; stack < host_time->parts.count; stack++)
        if (host_time->parts.items[stack].part == PART_ZERO_GRAD)
            scenario_work_at(scenario, stack)->removed = 1;
}

static struct label advise(const struct evidence *evidence, struct finding *finding) {
    return format_label(tr("set %s"),
                        advise_setting(evidence, finding, KNOB_SET_TO_NONE, "False", NULL).text);
}

const struct remedy DROP_GRADIENTS = {.is_open = is_open, .change = change, .advise = advise};

static bool applies(const struct evidence *evidence) {
    return remedy_buys_enough(evidence, REMEDY_SET_TO_NONE);
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    (void)replayed_ns;
    return remedy_step(evidence, REMEDY_SET_TO_NONE);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SAY_FIRST(finding,
              tr("zero_grad() makes %s to the GPU in %s, to fill the gradients with zeroes."),
              quantity_label(evidence->device->launches.eager[PART_ZERO_GRAD], NOUN_CALL).text,
              evidence->period);
    SET_FIX(finding,
            tr("%s. Risk: a parameter that gets no gradient in a step is not updated in it."),
            advise(evidence, finding).text);
}

const struct diagnosis ZEROED_GRADIENTS = {
    .id = "zeroed_gradients",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .step_after = step_after,
    .describe = describe,
};
