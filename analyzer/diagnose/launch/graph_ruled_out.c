/* Many small operations, in a step that no graph can hold. */
#include "diagnose/launch/graph_capture.h"
#include "diagnose/launch/remedy.h"

static bool applies(const struct evidence *evidence) {
    return !CAPTURE_GRAPH.is_open(evidence);
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    (void)evidence, (void)scenario;
}

static void describe_read_backs(const struct evidence *evidence, struct finding *finding) {
    const struct launches *launches = &evidence->device->launches;
    struct label count = quantity_label(launches->read_backs, NOUN_READ_BACK);
    if (launches->read_back_site.function)
        SAY_FIRST(finding, tr("%s has %s, such as the one %s, which no CUDA graph can hold."),
                  evidence->period_first, count.text, place_label(launches->read_back_site).text);
    else
        SAY_FIRST(finding, tr("%s has %s, which no CUDA graph can hold."), evidence->period_first,
                  count.text);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct launches *launches = &evidence->device->launches;
    if (launches->replays_graphs)
        SAY_FIRST(finding, "%s",
                  tr("CUDA graphs already run, and the gaps are in the code around them."));
    else if (launches->is_compiled)
        SAY_FIRST(finding, "%s",
                  tr("The code is compiled already, but its kernels are launched one by one."));
    if (launches->spans_gpus)
        SAY_FIRST(finding, "%s", tr("The step runs on several GPUs, and a CUDA graph on one."));
    if (launches->generates)
        return;
    if (graph_is_stopped_by_read_backs(launches))
        describe_read_backs(evidence, finding);
    else if (launches->shapes_vary)
        SAY_FIRST(finding, "%s",
                  tr("No one CUDA graph can stand for the steps, since their shapes change."));
    if (launches->shapes_vary && launches->runs_layers && !launches->is_compiled)
        SET_FIX(
            finding, "%s",
            tr("fuse the model's small operations with torch.compile(model, dynamic=True). Risk: "
               "the first steps are slow, and rounding differs slightly."));
}

const struct diagnosis GRAPH_RULED_OUT = {
    .id = "graph_ruled_out",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .step_after = unpredictable,
    .fix =
        TR_LATER("launch fewer, larger operations: one call for what a loop does piece by piece. "
                 "Risk: rounding differs slightly, and larger operations take more memory."),
    .describe = describe,
};
