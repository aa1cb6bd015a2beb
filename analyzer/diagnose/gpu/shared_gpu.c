/* Work on the card that is not the job's. */
#include "diagnose/diagnosis.h"

static double severity(const struct evidence *evidence) {
    return evidence->device->card.sharing.other_load;
}

static bool applies(const struct evidence *evidence) {
    return severity(evidence) > 0;
}

static void add_sign(struct finding *finding, const struct card *card) {
    const struct sharing *sharing = &card->sharing;
    struct label load = percent_label(sharing->other_load, 1);
    if (sharing->sign == SHARING_BY_EXCESS)
        SAY(finding,
            tr("NVML's utilisation is %s, of which this job's work cannot account for %s."),
            percent_label(card->utilization, 1).text, load.text);
    else if (sharing->sign == SHARING_BY_COUNT)
        SAY(finding,
            tr("NVML saw more processes at work than this job has there. The rest ran for at least "
               "%s of the time."),
            load.text);
    else if (sharing->others > 1)
        SAY(finding, tr("%u other processes ran there for %s of the time; the busiest is pid %u."),
            sharing->others, load.text, sharing->busiest.pid);
    else if (sharing->busiest.mebibytes)
        SAY(finding, tr("Process %u ran there for %s of the time, and held %s."),
            sharing->busiest.pid, load.text,
            memory_label(sharing->busiest.mebibytes * 0x1p20).text);
    else
        SAY(finding, tr("Process %u ran there for %s of the time."), sharing->busiest.pid,
            load.text);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct period_summary *period = report_period(device);
    bool is_inferred = device->card.sharing.sign == SHARING_BY_EXCESS;
    const struct placement *placement = &evidence->report->placement;
    finding->rank = device->rank;
    finding->detail = is_inferred ? "unexplained_work" : "other_process";
    SET_HEADLINE(finding,
                 is_inferred ? tr("Something else seems to be using the card (%s).")
                             : tr("Another process is using the card (%s)."),
                 device_label(device).text);
    add_sign(finding, &device->card);
    const struct card_use *use = placement_card_of(placement, device);
    if (use && placement_may_lack_ranks(placement, use))
        SAY(finding, tr("It may be a rank of this job whose recording is not in this report."));
    SAY(finding,
        tr("So the %s idle is this job's share, not the card's. Waiting for the card can lengthen "
           "kernels and gaps, and a fix may gain less than predicted."),
        percent_label((double)period->idle_ns, (double)period->window_ns).text);
    SET_FIX(finding, tr("Find it with nvidia-smi on the host, or choose a free card with "
                        "CUDA_VISIBLE_DEVICES."));
    if (evidence->devices > 1)
        SAY(finding, tr("In all, %zu of the job's GPUs are shared; --json has each."),
            evidence->devices);
}

const struct diagnosis SHARED_GPU = {
    .id = "shared_gpu",
    .scope = SCOPE_GPU,
    .applies = applies,
    .severity = severity,
    .describe = describe,
};
