/* NVML's figures, as text and JSON. */
#include "describe/card.h"

#include "probe/nvml_abi.h"
#include "text/language.h"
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

static const char *throttle_sentence(const struct card *card) {
    if (card->throttle)
        return tr("It was throttled.");
    if (!card->hot_share.is_known)
        return "";
    if (card->hot_share.value > 0 || card->braked_share.value > 0 ||
        ((card->set_share.value > 0 || card->limited_share.value > 0) &&
         card->capped_share.value <= 0))
        return tr("Throttling was too slight to matter.");
    return card->capped_share.value > 0 ? tr("It reached its power limit.") : tr("No throttling.");
}

void card_describe(const struct device_report *device, sentences *list) {
    const struct card *card = &device->card;
    add_activity(device, list);
    if (card->peak_memory.is_known || card->watts.is_known || card->hot_share.is_known)
        ADD_SENTENCE(list, "%s%s%s", memory_sentence(card).text, power_sentence(card).text,
                     throttle_sentence(card));
    if (device->recent && card->has_readings)
        ADD_SENTENCE(list, tr("NVML's figures cover only %s to %s of the run."),
                     duration_label((double)card->from).text,
                     duration_label((double)card->to).text);
}

static void write_gauge(json_writer json, const char *key, struct gauge gauge) {
    if (gauge.is_known)
        json_real(json, key, gauge.value);
    else
        json_null(json, key);
}

void card_write_json(json_writer json, const struct device_report *device) {
    const struct card *card = &device->card;
    const struct gpu *gpu = card->gpu;
    json_integer_if(json, "nvidia_smi_index", gpu, gpu ? gpu->index : 0);
    json_integer_if(json, "mig_index", gpu && gpu->is_instance, gpu ? gpu->instance_index : 0);
    json_open_object(json, "card");
    json_integer_if(json, "from_ns", card->has_readings, card->from);
    json_integer_if(json, "to_ns", card->has_readings, card->to);
    write_gauge(json, "utilization", (struct gauge){card->has_utilization, card->utilization});
    write_gauge(json, "sm_activity", card->sm_activity);
    write_gauge(json, "sm_occupancy", card->occupancy);
    write_gauge(json, "tensor_activity", card->tensor_activity);
    write_gauge(json, "memory_activity", card->memory_activity);
    json_integer_if(json, "memory_bytes", gpu && gpu->memory_bytes,
                    gpu ? (int64_t)gpu->memory_bytes : 0);
    json_integer_if(json, "peak_memory_bytes", card->peak_memory.is_known,
                    (int64_t)MIN(card->peak_memory.value, 0x1p62));
    write_gauge(json, "power_watts", card->watts);
    write_gauge(json, "power_limit_watts", card->limit_watts);
    write_gauge(json, "temperature_celsius", card->celsius);
    write_gauge(json, "clock_mhz", card->megahertz);
    write_gauge(json, "max_clock_mhz", card->max_megahertz);
    json_open_object(json, "throttled");
    write_gauge(json, "thermal", card->hot_share);
    write_gauge(json, "power_brake", card->braked_share);
    write_gauge(json, "power_limit", card->capped_share);
    write_gauge(json, "clock_setting", card->set_share);
    write_gauge(json, "board_limit", card->limited_share);
    json_close_object(json);
    write_gauge(json, "other_load", (struct gauge){card->sharing.sign, card->sharing.other_load});
    json_close_object(json);
}
