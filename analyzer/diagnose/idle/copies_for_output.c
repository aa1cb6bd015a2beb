/* Copies that serve logging or saving. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->purpose;
}

const struct diagnosis COPIES_FOR_OUTPUT = {
    .id = "copies_for_output",
    .causes = CAUSE_BIT(CAUSE_TRANSFER),
    .fix = TR_LATER("make this copy less often, along with the logging or saving that it is for. "
                    "Risk: less detail is kept."),
    .applies = applies,
};
