/* Any other sleep, or wait for a lock, a thread or a process. */
#include "diagnose/idle/host_time_words.h"
#include "diagnose/loading/loader_words.h"

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, share_is_at_named_line, DROP_NOTHING);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_io(evidence, finding);
    describe_host_time(evidence, finding);
    if (!matters(evidence, evidence->idle->core_ns))
        return;
    SAY(finding,
        tr("For %s of the time that it could run, the training thread is queued for a core."),
        percent_label(evidence->device->crowding, 1).text);
    if (evidence->device->loader.cores.ranks)
        describe_cores(evidence, finding);
}

const struct diagnosis HOST_WAITS = {
    .id = "host_waits",
    .causes = CAUSE_BIT(CAUSE_HOST_WAIT),
    .could_overlap = true,
    .label = TR_LATER("sleeps and other waits"),
    .headline = TR_LATER("It waits while the host sleeps or is blocked."),
    .fix = TR_LATER("remove the wait, or move it to a thread that the loop does not wait for. "
                    "Risk: whatever it waited for is no longer in step with the loop."),
    .change = change,
    .describe = describe,
};
