/* A known step of loading that need not be done for each sample, and costs more than workers would
 * win back. */
#include "diagnose/loading/cheaper_samples.h"
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/loading_time.h"

static bool applies(const struct evidence *evidence) {
    struct library_share known = costliest_library(evidence->device);
    struct library_words words = library_words(known.library);
    return words.is_avoidable && (!words.shrinks || reads_more_than_it_uses(evidence->device)) &&
           beats_workers(evidence, known.share);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SET_HEADLINE(finding, tr("It waits for batches, whose time goes to %s."),
                 library_label(costliest_library(evidence->device).library));
    advise_cheaper_samples(evidence, finding);
    describe_workers_instead(evidence, finding);
}

const struct diagnosis AVOIDABLE_WORK = {
    .id = "avoidable_work",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .applies = applies,
    .step_after = step_with_cheaper_samples,
    .describe = describe,
};
