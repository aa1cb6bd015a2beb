/* A pause that came once, such as a compile or a cold first pass. */
#include "diagnose/diagnosis.h"

#define BURST_SHARE 0.8
/* With fewer, what each step does cannot be told from what one did. */
#define STEPS_MIN 3

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    bool is_burst = (double)idle->burst_ns >= BURST_SHARE * (double)idle->ns &&
                    BURST_SHARE * (double)idle->burst_ns <= (double)idle->ns;
    return evidence->device->has_steps ? is_burst && evidence->steps >= STEPS_MIN
                                       : is_burst || evidence->cause == CAUSE_COMPILE;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (evidence->cause == CAUSE_COMPILE)
        SET_HEADLINE(finding, "%s", tr("It waits once while kernels are compiled or loaded."));
    else if (evidence->cause != CAUSE_HOST_WAIT &&
             evidence->idle->labels[0].ns * 2 > evidence->idle->ns)
        SET_HEADLINE(finding, "%s",
                     tr("It waits once in one call, probably for a compile or a cold first pass."));
    SAY(finding, tr("It took %s, and was not seen to recur."),
        duration_label((double)evidence->idle->ns).text);
}

const struct diagnosis ONE_OFF = {
    .id = "one_off",
    .causes = CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_COMPILE) |
              CAUSE_BIT(CAUSE_ALLOCATION) | CAUSE_BIT(CAUSE_HOST_WAIT),
    .headline = TR_LATER("It waits in one long pause."),
    .fix = TR_LATER("none is needed if this happens only once, as a compile or a cold first pass "
                    "does. Record more steps after a warm-up, to see whether it comes back."),
    .no_prediction = TR_LATER("No prediction: a one-off costs a longer run no more."),
    .applies = applies,
    .step_after = unpredictable,
    .describe = describe,
};
