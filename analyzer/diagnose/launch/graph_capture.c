#include "diagnose/launch/graph_capture.h"

#include "diagnose/launch/remedy.h"
#include "diagnose/settings.h"

/* Read-backs around the model can stay outside a graph, if they leave it enough to hold. */
#define KERNELS_PER_READ_BACK_MIN 50

bool graph_is_stopped_by_read_backs(const struct launches *launches) {
    /* Without a model's frames, only a single one can be taken to end the step. */
    bool may_be_within = launches_show_model(launches) ? launches->read_backs_in_model > 0
                                                       : launches->read_backs > 1;
    return may_be_within || launches->read_backs * KERNELS_PER_READ_BACK_MIN >
                                launches_eager(launches) + launches->graphed;
}

/* A static cache is what gives generation fixed shapes, and its loop keeps the read-backs apart. */
static bool is_open(const struct evidence *evidence) {
    const struct launches *launches = &evidence->device->launches;
    if (launches->spans_gpus)
        return false;
    if (launches->generates)
        return !launches->replays_graphs && !launches->has_static_cache &&
               !setting_is_as_advised(evidence, KNOB_STATIC_CACHE);
    bool is_under_trainer = evidence->device->drivers != 0;
    bool is_asked_for = launches->is_compiled && setting_is_as_advised(evidence, KNOB_GRAPHS);
    return !launches->shapes_vary && !graph_is_stopped_by_read_backs(launches) &&
           setting_name(evidence, KNOB_GRAPHS) &&
           (launches->replays_graphs ? !is_under_trainer : !is_asked_for);
}

/* A trainer's loop, or one that reads back, cannot be captured whole. */
static bool holds_only_model(const struct evidence *evidence) {
    const struct launches *launches = &evidence->device->launches;
    return launches_show_model(launches) && !launches->replays_graphs &&
           (launches->generates || launches->is_compiled || evidence->device->drivers ||
            launches->read_backs > 0);
}

static bool is_incidental(const struct share *share, const struct account *account) {
    return (share->cause == CAUSE_HOST_COMPUTE || share->cause == CAUSE_HOST_WAIT) &&
           !account->group && account->length <= UNDER_10_MS &&
           !(account->flags & ACCOUNT_IMPORTED);
}

static bool is_in_model(const struct launches *launches, struct stack_part at) {
    return at.part == PART_BACKWARD ||
           (launches->is_compiled ? at.marks & MARK_COMPILED : at.part == PART_FORWARD);
}

/* A graph runs none of the Python that it stands for. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct host_time *host_time = scenario->host_time;
    bool only_model = holds_only_model(evidence);
    VEC_EACH (share, &host_time->shares) {
        const struct account *account = &host_time->accounts->list.items[share->account];
        if ((share->cause == CAUSE_LAUNCH || (share->launches && is_incidental(share, account))) &&
            (!only_model || is_in_model(&evidence->device->launches, share_part(host_time, share))))
            scenario_remove_share(scenario, share, 1, DROP_NOTHING);
    }
}

static struct label advise(const struct evidence *evidence, struct finding *finding) {
    const struct launches *launches = &evidence->device->launches;
    if (launches->replays_graphs)
        return format_label("%s", tr("capture the rest of the step too, in one graph"));
    if (!launches->is_pytorch)
        return format_label("%s", tr("launch the step as a CUDA graph"));
    /* The source's `mode` may be that of any function. */
    struct label setting = advise_setting(
        evidence, finding, launches->generates ? KNOB_STATIC_CACHE : KNOB_GRAPHS, "", NULL);
    return format_label(
        launches->is_compiled ? tr("set %s, to launch the compiled code as CUDA graphs")
        : holds_only_model(evidence)
            ? tr("set %s, to compile the model and launch it as CUDA graphs")
            : tr("launch the step as a CUDA graph: capture it with torch.cuda.graph, "
                 "or compile it with %s"),
        setting.text);
}

const struct remedy CAPTURE_GRAPH = {.is_open = is_open, .change = change, .advise = advise};

double graph_step_after(const struct evidence *evidence, double replayed_ns) {
    (void)replayed_ns;
    return remedy_step(evidence, REMEDY_GRAPH);
}

void graph_set_fix(const struct evidence *evidence, struct finding *finding) {
    SET_FIX(finding,
            tr("%s. Risk: the first steps are slow, and graphs take more memory and need shapes to "
               "stay fixed."),
            advise(evidence, finding).text);
}
