/* nn.DataParallel, which drives all GPUs from one process. */
#include "explain/ranks/data_parallel.h"

#include "diagnose/diagnosis.h"

/* Kernels this short take little longer with twice the samples. */
#define SHORT_KERNEL (100 * MICROSECOND)

static bool applies(const struct evidence *evidence) {
    return data_parallel_explains(evidence->device, evidence->cause);
}

static bool is_added_by_trainer(const struct device_report *device) {
    const struct stack_times *stacks = &device->evidence[CAUSE_LAUNCH].stacks;
    return time_under(stacks, SIGNS({"transformers/trainer.py", "training_step"})) > 0;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct amount *kernels = &report_period(device)->kernels;
    /* The words on the cause lead to fixes, such as a graph, that do not work with it. */
    texts_free(&finding->evidence);
    finding->settings.count = 0;
    finding->rank = device->rank;
    struct site site = data_parallel_site(device);
    finding->site = site.function ? site : finding->site;
    SAY(finding, tr("It copies the model to each other GPU, splits the batch, and runs the copies "
                    "in threads that share one interpreter lock."));
    if (site.function)
        SAY(finding, tr("It is called %s."), place_label(site).text);
    if (device->exchange.siblings.count)
        SAY(finding, tr("Even the busiest of the %u GPUs is idle for %s of %s."),
            device->exchange.siblings.count,
            per_step(evidence, report_period(device)->idle_ns).text, evidence->period);
    if (is_added_by_trainer(device))
        SET_FIX(finding,
                tr("start the same script with 'torchrun --nproc-per-node gpu'. The Trainer then "
                   "uses DistributedDataParallel in place of the nn.DataParallel that it adds. "
                   "Risk: the rest of the script runs once for each GPU."));
    else if (kernels->count && kernels->ns / (int64_t)kernels->count < SHORT_KERNEL)
        SET_FIX(finding,
                tr("replace nn.DataParallel with DistributedDataParallel, and start a process for "
                   "each GPU with torchrun. Kernels take only %s, so first try one GPU with no "
                   "wrapper, which may gain as much. Risk: each process needs its own part of the "
                   "batch (DistributedSampler)."),
                duration_label((double)kernels->ns / (double)kernels->count).text);
}

const struct diagnosis DATA_PARALLEL = {
    .id = "data_parallel",
    .causes = CAUSE_BIT(CAUSE_LAUNCH) | CAUSE_BIT(CAUSE_PEER_WAIT) | CAUSE_BIT(CAUSE_HOST_WAIT) |
              CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_TRANSFER),
    .step_after = unpredictable, /* by the replay: see explain/ranks/siblings.c */
    .headline = TR_LATER("nn.DataParallel copies the model in each step."),
    .fix = TR_LATER("replace nn.DataParallel with DistributedDataParallel, and start a process for "
                    "each GPU with torchrun. Risk: each process needs its own part of the batch "
                    "(DistributedSampler)."),
    .applies = applies,
    .describe = describe,
};
