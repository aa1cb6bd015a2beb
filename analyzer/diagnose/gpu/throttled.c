/* A card whose clock is held down for long while it works. */
#include "diagnose/diagnosis.h"

#define THROTTLED_SHARE 0.10
#define THROTTLED_NS_MIN (400 * MILLISECOND)

/* Drivers also give reasons while the clock is at its full speed, or while the GPU rests. */
#define SLOWED_CLOCK 0.9

#define THROTTLE_BUSY_MIN 0.25

/* A busy GPU at its default power limit is working as designed. */
#define LOWERED_LIMIT 0.9

static bool slows(const struct card *card, enum throttle reason) {
    const struct slowdown *slowed = &card->slowed[reason];
    if (slowed->share.value < THROTTLED_SHARE || slowed->ns < THROTTLED_NS_MIN ||
        (card->max_megahertz.is_known &&
         slowed->megahertz > SLOWED_CLOCK * card->max_megahertz.value))
        return false;
    if (reason == THROTTLE_POWER_LIMIT)
        return card->limit_watts.is_known &&
               card->limit_watts.value < LOWERED_LIMIT * card->default_limit_watts.value;
    /* Healthy cards give the last two reasons too, so only the clock can show that they matter. */
    return reason < THROTTLE_CLOCK_SETTING ||
           (card->max_megahertz.is_known && card->megahertz.is_known);
}

/* THROTTLE_COUNT for none. */
static enum throttle chief_reason(const struct device_report *device) {
    const struct slowdown *slowed = device->card.slowed;
    enum throttle chief = THROTTLE_COUNT;
    for (enum throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        if (slows(&device->card, reason) &&
            (chief == THROTTLE_COUNT || slowed[reason].share.value > slowed[chief].share.value))
            chief = reason;
    return chief;
}

static bool applies(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    const struct period_summary *period = report_period(device->recent ? device->recent : device);
    return (double)period->busy_ns >= THROTTLE_BUSY_MIN * (double)period->window_ns &&
           chief_reason(device) != THROTTLE_COUNT;
}

static double severity(const struct evidence *evidence) {
    return evidence->device->card.slowed[chief_reason(evidence->device)].share.value;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    static const struct {
        const char *detail;
        const char *headline;
        const char *fix;
    } KINDS[] = {
        [THROTTLE_THERMAL] =
            {"thermal", TR_LATER("The card was slowed by heat for %s of the time (%s)."),
             TR_LATER("Check its fans, the airflow and the room, or use another card.")},
        [THROTTLE_POWER_BRAKE] = {"power_brake",
                                  TR_LATER(
                                      "The card's hardware slowed it for %s of the time (%s)."),
                                  TR_LATER("Have its power supply, cables and cooling checked; "
                                           "nvidia-smi -q -d PERFORMANCE gives the reasons.")},
        [THROTTLE_POWER_LIMIT] =
            {"power_limit",
             TR_LATER("A lowered power limit slowed the card for %s of the time (%s)."),
             TR_LATER("If the power supply and cooling allow it, an administrator can raise the "
                      "limit with nvidia-smi -pl.")},
        [THROTTLE_CLOCK_SETTING] = {"clock_setting",
                                    TR_LATER(
                                        "A clock setting slowed the card for %s of the time (%s)."),
                                    TR_LATER("Unless that is meant, an administrator can reset the "
                                             "clocks with nvidia-smi -rgc, or -rac.")},
        [THROTTLE_BOARD_LIMIT] = {
            "board_limit",
            TR_LATER("A limit of the board or its driver slowed the card for %s of the time (%s)."),
            TR_LATER("nvidia-smi -q -d PERFORMANCE names the limit; compare with another card.")}};
    const struct card *card = &evidence->device->card;
    enum throttle reason = chief_reason(evidence->device);
    finding->rank = evidence->device->rank;
    finding->detail = KINDS[reason].detail;
    SET_HEADLINE(finding, tr(KINDS[reason].headline),
                 percent_label(card->slowed[reason].share.value, 1).text,
                 device_label(evidence->device).text);
    if (card->slowed[reason].megahertz > 0 && card->max_megahertz.is_known)
        SAY(finding, tr("Its clock was then %.0f MHz, of at most %.0f."),
            card->slowed[reason].megahertz, card->max_megahertz.value);
    if (reason == THROTTLE_POWER_LIMIT)
        SAY(finding, tr("The limit is %.0f W, and its default %.0f W."), card->limit_watts.value,
            card->default_limit_watts.value);
    else if (card->celsius.is_known)
        SAY(finding, tr("Its mean temperature was %.0f °C."), card->celsius.value);
    SET_FIX(finding, "%s", tr(KINDS[reason].fix));
    if (evidence->devices > 1)
        SAY(finding, tr("In all, %zu of the job's GPUs were throttled; --json has each."),
            evidence->devices);
}

const struct diagnosis THROTTLED = {
    .id = "throttled",
    .scope = SCOPE_GPU,
    .applies = applies,
    .severity = severity,
    .describe = describe,
};
