/* Cards that the job could see and gave no work to, for no reason that another finding gives. */
#include "diagnose/gpu/placement_words.h"

static bool applies(const struct evidence *evidence) {
    const struct placement *placement = &evidence->report->placement;
    VEC_EACH (device, &evidence->report->devices)
        if (device->card.choice.ignored_value)
            return false;
    return placement->idle_cards && !placement->most_crowded;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct placement *placement = &evidence->report->placement;
    SET_HEADLINE(finding, tr("The job used %zu of the %zu GPUs that it could see."),
                 placement->used_cards, placement->cards.count);
    add_idle_cards(placement, finding);
    SET_FIX(finding,
            tr("To use them, start a process for each, as torchrun does. Otherwise ask the "
               "scheduler for fewer, or name those that you mean in CUDA_VISIBLE_DEVICES."));
}

const struct diagnosis UNUSED_GPUS = {
    .id = "unused_gpus",
    .scope = SCOPE_JOB,
    .topic = "placement",
    .detail = "visible_but_unused",
    .applies = applies,
    .describe = describe,
};
