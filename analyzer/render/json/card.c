#include "render/json/sections.h"

#include "render/json/members.h"

static void write_gauge(json_writer json, const char *key, struct gauge gauge) {
    json_real_if(json, key, gauge.is_known, gauge.value);
}

void card_write_json(json_writer json, const struct device_report *device) {
    const struct card *card = &device->card;
    const struct gpu *gpu = card->gpu;
    json_integer_if(json, "nvidia_smi_index", gpu, gpu ? gpu->index : 0);
    json_integer_if(json, "mig_index", gpu && gpu->is_instance, gpu ? gpu->instance_index : 0);
    JSON_OBJECT(json, "card");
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
    write_gauge(json, "thermal", card->slowed[THROTTLE_THERMAL].share);
    write_gauge(json, "power_brake", card->slowed[THROTTLE_POWER_BRAKE].share);
    write_gauge(json, "power_limit", card->slowed[THROTTLE_POWER_LIMIT].share);
    write_gauge(json, "clock_setting", card->slowed[THROTTLE_CLOCK_SETTING].share);
    write_gauge(json, "board_limit", card->slowed[THROTTLE_BOARD_LIMIT].share);
    json_close(json);
    write_gauge(json, "other_load", (struct gauge){card->sharing.sign, card->sharing.other_load});
}
