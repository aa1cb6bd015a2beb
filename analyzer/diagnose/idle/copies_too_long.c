/* Copies that take longer than the rest of the step, so that kernels cannot hide them. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    const struct period_summary *period = report_period(evidence->device);
    double step = evidence->idle->removal.step_ns;
    double rest = step > 0 ? step * evidence->steps
                           : report_window_ns(evidence->device) - (double)evidence->idle->ns;
    return !evidence->device->is_estimated && !is_mostly(evidence->idle, CODE_MUST_READ_BACK) &&
           (double)MAX(period->uploads.all.ns, period->downloads.all.ns) >= rest;
}

const struct diagnosis COPIES_TOO_LONG = {
    .id = "copies_too_long",
    .causes = CAUSE_BIT(CAUSE_TRANSFER),
    .fix = TR_LATER("copy less, by keeping this data on the GPU: the copies take longer than the "
                    "rest of the step, so overlap cannot hide them. Risk: more GPU memory."),
    .applies = applies,
};
