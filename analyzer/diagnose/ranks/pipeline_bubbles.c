/* Ranks that wait for each other in sends and receives. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->exchange.is_in_pipeline;
}

const struct diagnosis PIPELINE_BUBBLES = {
    .id = "pipeline_bubbles",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("The ranks wait for each other, and take turns at being the last."),
    .fix = TR_LATER("most of the waiting is in sends and receives. In a pipeline, use more "
                    "micro-batches or an interleaved schedule; in an all-to-all, even out what the "
                    "ranks do before it. Risk: small micro-batches fill the GPU less."),
    .applies = applies,
};
