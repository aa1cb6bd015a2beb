/* Ranks that take turns at being the last, because the work in a step varies. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->exchange.uneven_share > 0;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct fill *fill = &device->fill;
    double step = report_step_ns(device);
    double waiting = device->exchange.uneven_share * step;
    SAY(finding,
        tr("On average a rank waits for %s of %s, while another is still running its kernels."),
        duration_label(waiting).text, evidence->period);
    for (size_t i = 0; i < fill->top_count && !finding->site.function; i++)
        if (fill->top[i].role != KERNEL_COMMUNICATES)
            finding->site = fill->top[i].site;
    if (finding->site.function)
        SAY(finding, tr("The kernel with the most time is launched %s."),
            place_label(finding->site).text);
}

const struct diagnosis UNEVEN_WORK = {
    .id = "uneven_work",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("The late rank changes from step to step, with the work in its batch."),
    .fix = TR_LATER("give all ranks equal work in a step: sort or bucket the samples by length or "
                    "size before dealing them out, or fill each batch to the same number of "
                    "tokens. Risk: regrouping samples changes the order of training."),
    .applies = applies,
    .describe = describe,
};
