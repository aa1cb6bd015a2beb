/* A step with graphs in it, and operations around them that are launched one by one. */
#include "diagnose/launch/graph_capture.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->launches.replays_graphs;
}

static void add_part(struct label *list, double kernels, const char *name) {
    if (kernels < 0.5)
        return;
    struct label item = format_label(tr("%.0f in %s"), kernels, name);
    *list = list->text[0] ? format_label(tr("%s, %s"), list->text, item.text) : item;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    static const char *const NAMES[PART_COUNT] = {[PART_OTHER] = TR_LATER("other code"),
                                                  [PART_FORWARD] = TR_LATER("the forward pass"),
                                                  [PART_BACKWARD] = TR_LATER("the backward pass"),
                                                  [PART_OPTIMIZER] = TR_LATER("the optimizer"),
                                                  [PART_ZERO_GRAD] =
                                                      TR_LATER("the zeroing of gradients")};
    const struct launches *launches = &evidence->device->launches;
    struct label list = {""};
    double in_loss = 0;
    for (enum step_part part = 0; part < PART_COUNT; part++)
        in_loss += launches->eager_in_loss[part];
    add_part(&list, in_loss, tr("the loss"));
    for (enum step_part part = 0; part < PART_COUNT; part++)
        add_part(&list, launches->eager[part] - launches->eager_in_loss[part], tr(NAMES[part]));
    if (list.text[0])
        SAY_FIRST(finding,
                  tr("CUDA graphs already run, but some kernels in %s are still eager: %s."),
                  evidence->period, list.text);
    graph_set_fix(evidence, finding);
}

const struct diagnosis PARTLY_GRAPHED = {
    .id = "partly_graphed",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .step_after = graph_step_after,
    .describe = describe,
};
