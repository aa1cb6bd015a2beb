#include "describe/card.h"

#include "diagnose/list.h"
#include "probe/nvml_abi.h"
#include "text/units.h"

static struct label gauge_percent(struct gauge gauge) {
    return gauge.is_known ? percent_label(gauge.value, 1) : format_label("%s", tr("not measured"));
}

static const char *why_no_activity(const struct device_report *device) {
    const struct card *card = &device->card;
    if (card->gpm_is_unsupported)
        return tr("SM, tensor and memory activity: not measured; that takes Hopper or newer.");
    if (card->gpm_is_denied)
        return tr("SM, tensor and memory activity: not measured; NVML denied permission.");
    if (card->has_readings || device->trace)
        return tr("SM, tensor and memory activity: not measured.");
    if (card->nvml_status == NV_LIBRARY_NOT_FOUND)
        return tr("SM, tensor and memory activity, and power: not measured; NVML is missing.");
    if (card->nvml_status > 0)
        return tr("SM, tensor and memory activity, and power: not measured; NVML did not start.");
    return tr("SM, tensor and memory activity, and power: not measured.");
}

static void add_activity(const struct device_report *device, sentences *list) {
    const struct card *card = &device->card;
    if (card->sm_activity.is_known)
        ADD_SENTENCE(list, tr("Measured activity: SMs %s, tensor cores %s, memory bandwidth %s."),
                     gauge_percent(card->sm_activity).text,
                     gauge_percent(card->tensor_activity).text,
                     gauge_percent(card->memory_activity).text);
    else
        ADD_SENTENCE(list, "%s", why_no_activity(device));
}

static struct label memory_sentence(const struct card *card) {
    if (!card->peak_memory.is_known)
        return (struct label){""};
    struct label peak = memory_label(card->peak_memory.value);
    return card->gpu && card->gpu->memory_bytes
               ? format_label(tr("Peak memory %s of %s. "), peak.text,
                              memory_label((double)card->gpu->memory_bytes).text)
               : format_label(tr("Peak memory %s. "), peak.text);
}

static struct label power_sentence(const struct card *card) {
    if (!card->watts.is_known)
        return (struct label){""};
    return card->limit_watts.is_known ? format_label(tr("Power %.0f W of %.0f W. "),
                                                     card->watts.value, card->limit_watts.value)
                                      : format_label(tr("Power %.0f W. "), card->watts.value);
}

static const char *throttle_sentence(const struct device_report *device) {
    const struct card *card = &device->card;
    if (THROTTLED.applies(&(struct evidence){.device = device}))
        return tr("It was throttled.");
    if (!card->slowed[THROTTLE_THERMAL].share.is_known)
        return "";
    if (card->slowed[THROTTLE_THERMAL].share.value > 0 ||
        card->slowed[THROTTLE_POWER_BRAKE].share.value > 0 ||
        ((card->slowed[THROTTLE_CLOCK_SETTING].share.value > 0 ||
          card->slowed[THROTTLE_BOARD_LIMIT].share.value > 0) &&
         card->slowed[THROTTLE_POWER_LIMIT].share.value <= 0))
        return tr("Throttling was too slight to matter.");
    return card->slowed[THROTTLE_POWER_LIMIT].share.value > 0 ? tr("It reached its power limit.")
                                                              : tr("No throttling.");
}

sentences card_sentences(const struct device_report *device) {
    sentences list = {0};
    const struct card *card = &device->card;
    add_activity(device, &list);
    if (card->peak_memory.is_known || card->watts.is_known ||
        card->slowed[THROTTLE_THERMAL].share.is_known)
        ADD_SENTENCE(&list, "%s%s%s", memory_sentence(card).text, power_sentence(card).text,
                     throttle_sentence(device));
    if (device->recent && card->has_readings)
        ADD_SENTENCE(&list, tr("NVML's figures cover only %s to %s of the run."),
                     duration_label((double)card->from).text,
                     duration_label((double)card->to).text);
    return list;
}
