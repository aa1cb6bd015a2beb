/* Syncs that end small uploads from pageable memory. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->after_upload_ns * 3 > evidence->idle->ns * 2;
}

const struct diagnosis BLOCKING_UPLOADS = {
    .id = "blocking_uploads",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .fix = TR_LATER(
        "make these tensors on the GPU or once before the loop, or send them from pinned memory "
        "with non_blocking=True. Risk: pinned memory must stay untouched until its copy ends."),
    .applies = applies,
};
