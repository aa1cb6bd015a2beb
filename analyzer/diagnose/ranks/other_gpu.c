/* A wait for another of the process's own GPUs. */
#include "diagnose/diagnosis.h"

/* In GPUs at work, on average. */
#define TURNS_BUSY_MAX 1.2

static bool applies(const struct evidence *evidence) {
    return evidence->idle->other_gpu_ns > evidence->idle->ns / 2;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct siblings *siblings = &evidence->device->exchange.siblings;
    finding->rank = evidence->device->rank;
    if (!siblings->count)
        return;
    if (siblings->busy_share < TURNS_BUSY_MAX)
        SET_HEADLINE(finding, tr("The process's %u GPUs take turns."), siblings->count);
    SAY(finding, tr("On average, %.1f of the %u GPUs are working."), siblings->busy_share,
        siblings->count);
    if (siblings->card_bytes > 0)
        SAY(finding, tr("Together they use at most %s of memory, and one has %s."),
            bytes_label(siblings->used_bytes).text, bytes_label(siblings->card_bytes).text);
    if (siblings->fit_on_one)
        SET_FIX(finding,
                tr("the whole model fits on one GPU, so give each a copy and a part of the batch, "
                   "in a process of its own (to train in PyTorch, DistributedDataParallel). Risk: "
                   "smaller batches run less efficiently."));
    else if (siblings->card_bytes > 0)
        SET_FIX(finding,
                tr("cut each batch into micro-batches, so that the GPUs work at the same time (in "
                   "PyTorch, torch.distributed.pipelining), or shard the model with FSDP. Risk: "
                   "smaller batches run less efficiently."));
}

const struct diagnosis OTHER_GPU = {
    .id = "other_gpu",
    .causes = CAUSE_BIT(CAUSE_PEER_WAIT),
    .step_after = unpredictable, /* by the replay: see explain/ranks/siblings.c */
    .label = TR_LATER("waiting for another GPU"),
    .headline = TR_LATER("It waits while another of the process's GPUs works."),
    .fix = TR_LATER("if the model fits on one GPU, give each a copy (to train in PyTorch, "
                    "DistributedDataParallel); else cut each batch into micro-batches, so that the "
                    "GPUs work at the same time. Risk: smaller batches run less efficiently."),
    .applies = applies,
    .describe = describe,
};
