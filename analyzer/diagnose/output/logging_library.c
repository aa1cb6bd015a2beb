/* Time in a library that has a way of its own to log less. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    return library_words(idle->library).logging_fix && idle->library_ns * 2 > idle->ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SET_FIX(finding, "%s", tr(library_words(evidence->idle->library).logging_fix));
}

const struct diagnosis LOGGING_LIBRARY = {
    .id = "logging_library",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .applies = applies,
    .describe = describe,
};
