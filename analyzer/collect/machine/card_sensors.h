/* The questions that are put to NVML about one card. Any may fail, and then gives no reading. */
#pragma once

#include "model/reading.h"
#include "probe/nvml.h"

typedef VEC(struct card_reading) reading_list;

/* All zeroes but for the first three, to begin with. */
struct card_sensors {
    const struct nvml *nvml;
    const struct gpu *gpu;
    const struct gpu *card; /* the same, unless that is a MIG instance */
    int64_t utilization_at;
    int64_t rest_at;
    uint64_t rest_at_microseconds; /* of real time */
    void *gpm_samples[2];
    int64_t gpm_at; /* when the first of those was taken; 0 if it was not */
    gpu_process_list processes;
};

/* These add readings with no device. `period` is the intended time since the last call. */
void card_sensors_read_utilization(struct card_sensors *sensors, int64_t period,
                                   reading_list *readings);
void card_sensors_read_rest(struct card_sensors *sensors, int64_t period, reading_list *readings);
