/* DataParallel keeps one GPU far busier than another. */
#include "diagnose/gpu/placement_words.h"
#include "explain/ranks/data_parallel.h"

#define UNEVEN_RATIO 1.5
#define UNEVEN_GAP 0.10

static bool is_verdict_unexplained(const struct report *report) {
    return report->verdict == VERDICT_STARVED && !report->bottlenecks.count;
}

static bool applies(const struct evidence *evidence) {
    const struct device_choice *choice = &evidence->device->card.choice;
    /* Where even the busiest GPU waits for it, `data_parallel` gives the same fix. */
    VEC_EACH (bottleneck, &evidence->report->bottlenecks)
        if (data_parallel_explains(
                report_detail_on(&evidence->report->devices.items[bottleneck->device],
                                 bottleneck->cause),
                bottleneck->cause))
            return false;
    return choice->busy_share - choice->lightest_share >= UNEVEN_GAP &&
           (choice->busy_share >= UNEVEN_RATIO * choice->lightest_share ||
            is_verdict_unexplained(evidence->report));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_ranks(evidence, finding);
    const struct device_choice *choice = &evidence->device->card.choice;
    finding->explains_verdict = is_verdict_unexplained(evidence->report);
    finding->site = choice->parallel_site;
    SET_HEADLINE(finding, tr("DataParallel loads the GPUs unevenly."));
    SAY(finding, tr("cuda:%u is busy %s of the time, and cuda:%u only %s."),
        evidence->device->index, percent_label(choice->busy_share, 1).text, choice->lightest_index,
        percent_label(choice->lightest_share, 1).text);
    if (finding->site.file)
        SAY(finding, tr("It is called %s, and leaves the loss and the optimizer to one GPU."),
            place_label(finding->site).text);
    SET_FIX(finding, tr("Use DistributedDataParallel, with one process for each GPU."));
}

const struct diagnosis UNEVEN_DATA_PARALLEL = {
    .id = "uneven_data_parallel",
    .scope = SCOPE_GPU,
    .topic = "placement",
    .detail = "uneven_load",
    .applies = applies,
    .describe = describe,
};
