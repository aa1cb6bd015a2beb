/* Waits for a server. */
#include "diagnose/idle/host_time_words.h"

static bool applies(const struct evidence *evidence) {
    return waits_on_network(evidence->idle);
}

static bool is_needed(const struct cause_evidence *idle) {
    return is_mostly(idle, CODE_FEEDS_GPU | CODE_GIVES_ACTION | CODE_STEPS_ENVIRONMENT);
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    return is_needed(evidence->idle) ? 0 : replayed_ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (!is_needed(evidence->idle))
        return;
    describe_bound(evidence, finding);
    SET_FIX(finding, "%s",
            tr("the step needs the answer, so ask for more in each request, keep the connection "
               "open, and send requests together or a step ahead. Risk: more load on the server."));
}

const struct diagnosis NETWORK_WAITS = {
    .id = "network_waits",
    .causes = CAUSE_BIT(CAUSE_HOST_WAIT) | CAUSE_BIT(CAUSE_LOGGING),
    .label = TR_LATER("network waits"),
    .headline = TR_LATER("It waits for an answer over the network."),
    .fix = TR_LATER("send these requests from a background thread, several at a time, over one "
                    "connection that stays open. Risk: answers come later, and a crash loses what "
                    "was not yet sent."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
