/* The findings on a card that is shared or throttled. Each is of the card where it is worst. */
#include "describe/card.h"

#include "diagnose/gpu/placement.h"
#include "text/language.h"
#include "text/units.h"

#define ADD(remark, ...) VEC_PUSH(&(remark)->evidence, format_text(__VA_ARGS__))

static double other_load(const struct card *card) {
    return card->sharing.other_load;
}

static double throttled_share(const struct card *card) {
    return card->throttled_share;
}

/* NULL if no card has any of that. */
static struct remark *begin_on_worst(const struct report *report, remark_list *remarks,
                                     double (*measure)(const struct card *), size_t *count) {
    const struct device_report *worst = NULL;
    *count = 0;
    VEC_EACH (device, &report->devices) {
        *count += measure(&device->card) > 0;
        if (measure(&device->card) > (worst ? measure(&worst->card) : 0))
            worst = device;
    }
    if (!worst)
        return NULL;
    VEC_PUSH(remarks, (struct remark){.rank = worst->rank, .device = worst});
    return VEC_LAST(remarks);
}

static void add_sign(struct remark *remark, const struct card *card) {
    const struct sharing *sharing = &card->sharing;
    struct label load = percent_label(sharing->other_load, 1);
    if (sharing->sign == SHARING_BY_EXCESS)
        ADD(remark, tr("NVML's utilisation is %s, of which this job's work cannot account for %s."),
            percent_label(card->utilization, 1).text, load.text);
    else if (sharing->sign == SHARING_BY_COUNT)
        ADD(remark,
            tr("NVML saw more processes at work than this job has there. The rest ran for at "
               "least %s of the time."),
            load.text);
    else if (sharing->others > 1)
        ADD(remark, tr("%u other processes ran there for %s of the time; the busiest is pid %u."),
            sharing->others, load.text, sharing->stranger.pid);
    else if (sharing->stranger.mebibytes)
        ADD(remark, tr("Process %u ran there for %s of the time, and held %s."),
            sharing->stranger.pid, load.text,
            memory_label(sharing->stranger.mebibytes * 0x1p20).text);
    else
        ADD(remark, tr("Process %u ran there for %s of the time."), sharing->stranger.pid,
            load.text);
}

static void describe_sharing(struct remark *remark, const struct placement *placement) {
    const struct device_report *device = remark->device;
    const struct period_summary *period = report_period(device);
    bool is_inferred = device->card.sharing.sign == SHARING_BY_EXCESS;
    remark->cause = "shared_gpu";
    remark->detail = is_inferred ? "unexplained_work" : "other_process";
    remark->headline =
        format_text(is_inferred ? tr("Something else seems to be using the card (%s).")
                                : tr("Another process is using the card (%s)."),
                    device_label(device).text);
    add_sign(remark, &device->card);
    const struct card_use *use = placement_card_of(placement, device);
    if (use && placement_may_lack_ranks(placement, use))
        ADD(remark, tr("It may be a rank of this job whose recording is not in this report."));
    ADD(remark,
        tr("So the %s idle is this job's share, not the card's. Waiting for the card can lengthen "
           "kernels and gaps, and a fix may gain less than predicted."),
        percent_label((double)period->idle_ns, (double)period->window_ns).text);
    remark->fix = format_text(tr(
        "Find it with nvidia-smi on the host, or choose a free card with CUDA_VISIBLE_DEVICES."));
}

static void describe_throttling(struct remark *remark) {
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
             TR_LATER("If the power supply and cooling allow it, an administrator can "
                      "raise the limit with nvidia-smi -pl.")},
        [THROTTLE_CLOCK_SETTING] = {"clock_setting",
                                    TR_LATER(
                                        "A clock setting slowed the card for %s of the time (%s)."),
                                    TR_LATER("Unless that is meant, an administrator can reset the "
                                             "clocks with nvidia-smi -rgc, or -rac.")},
        [THROTTLE_BOARD_LIMIT] = {
            "board_limit",
            TR_LATER("A limit of the board or its driver slowed the card for %s of the time (%s)."),
            TR_LATER("nvidia-smi -q -d PERFORMANCE names the limit; compare with another card.")}};
    const struct card *card = &remark->device->card;
    remark->cause = "throttled";
    remark->detail = KINDS[card->throttle].detail;
    remark->headline = format_text(tr(KINDS[card->throttle].headline),
                                   percent_label(card->throttled_share, 1).text,
                                   device_label(remark->device).text);
    if (card->throttled_megahertz > 0 && card->max_megahertz.is_known)
        ADD(remark, tr("Its clock was then %.0f MHz, of at most %.0f."), card->throttled_megahertz,
            card->max_megahertz.value);
    if (card->throttle == THROTTLE_POWER_LIMIT)
        ADD(remark, tr("The limit is %.0f W, and its default %.0f W."), card->limit_watts.value,
            card->default_limit_watts.value);
    else if (card->celsius.is_known)
        ADD(remark, tr("Its mean temperature was %.0f °C."), card->celsius.value);
    remark->fix = format_text("%s", tr(KINDS[card->throttle].fix));
}

void card_remarks(const struct report *report, remark_list *remarks) {
    placement_remarks(report, remarks);
    size_t count = 0;
    struct remark *remark = begin_on_worst(report, remarks, other_load, &count);
    if (remark)
        describe_sharing(remark, &report->placement);
    if (remark && count > 1)
        ADD(remark, tr("In all, %zu of the job's GPUs are shared; --json has each."), count);
    remark = begin_on_worst(report, remarks, throttled_share, &count);
    if (remark)
        describe_throttling(remark);
    if (remark && count > 1)
        ADD(remark, tr("In all, %zu of the job's GPUs were throttled; --json has each."), count);
}
