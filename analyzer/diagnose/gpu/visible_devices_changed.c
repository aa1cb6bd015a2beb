/* CUDA_VISIBLE_DEVICES was set after CUDA had read it. */
#include "diagnose/gpu/placement_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->card.choice.ignored_value;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_ranks(evidence, finding);
    const struct device_choice *choice = &evidence->device->card.choice;
    finding->site = choice->ignored_site;
    SET_HEADLINE(finding,
                 tr("CUDA_VISIBLE_DEVICES was changed after CUDA started, which has no effect."));
    if (finding->site.file)
        SAY(finding, tr("It was set to %s %s."), value_label(choice->ignored_value).text,
            place_label(finding->site).text);
    else
        SAY(finding, tr("It was set to %s."), value_label(choice->ignored_value).text);
    if (choice->visible)
        SAY(finding, tr("CUDA started with %s, so the work ran on %s."),
            value_label(choice->visible).text, device_label(evidence->device).text);
    else
        SAY(finding, tr("CUDA started with it unset, so the work ran on %s."),
            device_label(evidence->device).text);
    if (choice->meant)
        SAY(finding, tr("The new value would have put it on %s."), gpu_label(choice->meant).text);
    SET_FIX(finding, tr("Set it on the command line, or before the framework is imported. Even "
                        "asking whether CUDA is available can start it."));
}

const struct diagnosis VISIBLE_DEVICES_CHANGED = {
    .id = "visible_devices_changed",
    .scope = SCOPE_GPU,
    .topic = "placement",
    .detail = "changed_after_start",
    .applies = applies,
    .describe = describe,
};
