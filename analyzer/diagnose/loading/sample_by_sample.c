/* Data that lies ready in memory, and that a DataLoader takes apart and puts together again. */
#include "diagnose/loading/cheaper_samples.h"
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/loading_time.h"

/* For a step. Larger batches are mostly copying, and their data set may fit nowhere. */
#define BYTES_MAX 4e6
#define AUGMENTING_SHARE_MAX 0.15

#define HELD_SETS                                                                                  \
    SIGNS({"torchvision/datasets/mnist.py", "__getitem__"},                                        \
          {"torchvision/datasets/cifar.py", "__getitem__"},                                        \
          {"torchvision/datasets/svhn.py", "__getitem__"})
#define MACHINERY                                                                                  \
    SIGNS({"torch/utils/data/_utils/collate.py", NULL},                                            \
          {"torch/utils/data/_utils/fetch.py", NULL}, {"torch/utils/data/dataset.py", NULL},       \
          {"torch/utils/data/sampler.py", NULL})

static bool augments(const struct device_report *device) {
    const struct stack_times *stacks = loading_stacks(device);
    int64_t converting = time_under(stacks, SIGNS({"torchvision/transforms/", "to_tensor"},
                                                  {"torchvision/transforms/", "normalize"}));
    return loading_share(device, time_under(stacks, SIGNS({"torchvision/transforms/", NULL})) -
                                     converting) > AUGMENTING_SHARE_MAX;
}

static double overhead_share(const struct device_report *device) {
    const struct stack_times *stacks = loading_stacks(device);
    int64_t ns = 0;
    VEC_EACH (time, stacks)
        if (stack_shows(stacks->catalog, time->stack, HELD_SETS) ||
            frame_shows(stacks->catalog, stacks->catalog->stacks.items[time->stack].frame,
                        MACHINERY))
            ns += time->ns;
    return loading_share(device, ns);
}

static bool applies(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    /* A data set that is compiled code has no frame of its own, so its reads must rule it out. */
    return device->loader.is_measured && device->loader.faults < 1 &&
           device->loader.bytes_read * 10 < bytes_used(device) && bytes_used(device) <= BYTES_MAX &&
           !augments(device) && beats_workers(evidence, overhead_share(device));
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    const struct device_report *device = evidence->device;
    double work = device->workers ? device->loader.cpu_ns : report_step_ns(device) - replayed_ns;
    return replayed_ns + work * (1 - overhead_share(device));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SAY(finding,
        tr("The data is in memory: %s of loading goes to taking samples out one by one and joining "
           "them."),
        percent_label(overhead_share(evidence->device), 1).text);
    describe_workers_instead(evidence, finding);
}

const struct diagnosis SAMPLE_BY_SAMPLE = {
    .id = "sample_by_sample",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .loads = LOADS_IN_LOOP,
    .headline = TR_LATER("It waits while each batch is put together sample by sample."),
    .fix = TR_LATER(
        "hold the converted data set as one tensor, on the GPU if it fits, and take each batch "
        "with "
        "one index: data[rows] for rows in torch.randperm(len(data)).split(batch_size). "
        "Risk: it takes memory there, and any work on a sample must be done on the batch."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
