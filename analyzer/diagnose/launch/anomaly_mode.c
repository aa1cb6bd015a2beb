#include "diagnose/launch/anomaly_mode.h"

#include "diagnose/settings.h"

#define ITS_CAUSES                                                                                 \
    (CAUSE_BIT(CAUSE_LAUNCH) | CAUSE_BIT(CAUSE_SYNC) | CAUSE_BIT(CAUSE_TRANSFER) |                 \
     CAUSE_BIT(CAUSE_HOST_COMPUTE))

static bool is_mostly_its_doing(const struct device_report *device, enum cause cause,
                                const stack_parts *parts) {
    const struct cause_evidence *idle = &device->evidence[cause];
    const struct period_summary *period = report_period(device);
    bool makes_most_read_backs = device->launches.gradient_checks * 2 > device->launches.read_backs;
    if (cause == CAUSE_SYNC)
        return makes_most_read_backs;
    if (cause == CAUSE_TRANSFER)
        return makes_most_read_backs &&
               period->downloads.small_copies == period->downloads.all.count &&
               period->downloads.alone_ns > period->uploads.alone_ns;
    int64_t ns = 0;
    for (size_t i = 0; i < idle->stacks.count; i++)
        ns += parts->items[idle->stacks.items[i].stack].marks & MARK_ORIGIN
                  ? idle->stacks.items[i].ns
                  : 0;
    /* The fixes for launches would be worked out from a step that it distorts. */
    return cause == CAUSE_LAUNCH || ns * 2 > idle->ns;
}

void anomaly_mode_claim_causes(struct device_report *device, const stack_parts *parts) {
    struct launches *launches = &device->launches;
    double least = launches->gradient_checks >= 1 ? 0 : FINDING_SHARE * report_window_ns(device);
    if ((double)launches->origins_ns <= least)
        return;
    enum cause largest = CAUSE_LAUNCH;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct cause_evidence *idle = &device->evidence[cause];
        if (!(CAUSE_BIT(cause) & ITS_CAUSES) || !is_mostly_its_doing(device, cause, parts))
            continue;
        idle->is_negligible = true;
        /* Its read-backs and tracebacks are the fault, and the gaps only follow from them. */
        double rival = largest == CAUSE_LAUNCH ? MIN((double)device->evidence[largest].ns,
                                                     STARVED_SHARE * report_window_ns(device))
                                               : (double)device->evidence[largest].ns;
        largest = cause != CAUSE_LAUNCH && (double)idle->ns > rival ? cause : largest;
    }
    device->evidence[largest].is_negligible = false;
    launches->anomaly_cause = largest;
}

static bool applies(const struct evidence *evidence) {
    return evidence->device->launches.anomaly_cause == evidence->cause;
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct host_time *host_time = scenario->host_time;
    const struct launches *launches = &evidence->device->launches;
    VEC_EACH (share, &host_time->shares) {
        struct stack_part at = share_part(host_time, share);
        bool reads_back = share->cause == CAUSE_SYNC || share->cause == CAUSE_TRANSFER;
        if ((at.marks & MARK_ORIGIN) || (at.part == PART_BACKWARD && reads_back))
            scenario_remove_share(scenario, share, 1, DROP_ALWAYS);
        else if (at.part == PART_BACKWARD)
            scenario_remove_share(scenario, share, launches->checking_launch_share, DROP_NOTHING);
    }
    for (uint32_t stack = 0; stack < host_time->parts.count; stack++)
        if (host_time->parts.items[stack].part == PART_BACKWARD)
            scenario_work_at(scenario, stack)->removed = (float)launches->checking_work_share;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct launches *launches = &evidence->device->launches;
    if (launches->gradient_checks >= 1)
        SAY_FIRST(finding, tr("It also checks each gradient for NaNs, with %s in %s."),
                  quantity_label(launches->gradient_checks, NOUN_READ_BACK).text, evidence->period);
    SAY_FIRST(finding,
              tr("Anomaly detection spends %s of %s on noting where each operation comes from."),
              per_step(evidence, launches->origins_ns).text, evidence->period);
    bool has_knob =
        setting_name(evidence, KNOB_ANOMALY) && !setting_is_as_advised(evidence, KNOB_ANOMALY);
    if (has_knob)
        SET_FIX(finding, tr("set %s. Risk: a NaN is no longer traced to its operation."),
                advise_setting(evidence, finding, KNOB_ANOMALY, "True", NULL).text);
    else
        advise_name(evidence, finding, "torch.autograd.set_detect_anomaly", "True", "False");
}

const struct diagnosis ANOMALY_MODE = {
    .id = "anomaly_mode",
    .causes = ITS_CAUSES,
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .headline = TR_LATER("Autograd's anomaly detection is on."),
    .fix =
        TR_LATER("turn anomaly detection off: remove torch.autograd.set_detect_anomaly(True), or "
                 "the detect_anomaly() block. Risk: a NaN is no longer traced to its operation."),
    .describe = describe,
};
