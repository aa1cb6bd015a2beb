/* What NVML said of a card over a stretch of time. */
#pragma once

#include <stdint.h>

/* Recordings store these by number, and readers ignore those that they do not know. */
enum card_metric {
    METRIC_UTILIZATION = 0, /* percent; stored as an event of its own */
    METRIC_MEMORY = 1,      /* bytes in use */
    METRIC_POWER = 2,       /* these three in milliwatts */
    METRIC_POWER_LIMIT = 3,
    METRIC_DEFAULT_POWER_LIMIT = 4,
    METRIC_TEMPERATURE = 5,
    METRIC_CLOCK = 6, /* of the SMs; these two in MHz */
    METRIC_MAX_CLOCK = 7,
    METRIC_CLOCK_REASONS = 8, /* NVML's bits; it follows the clock that it explains */
    METRIC_SM_ACTIVITY = 9,   /* these four are GPM's, in parts of ACTIVITY_SCALE */
    METRIC_OCCUPANCY = 10,
    METRIC_TENSOR_ACTIVITY = 11,
    METRIC_MEMORY_ACTIVITY = 12,
    METRIC_GPM_FAILURE = 13, /* NVML's status */
    METRIC_CONTEXTS = 14,    /* how many processes NVML lists */
    METRIC_TENANT = 15,      /* one of those, if there are several */
};

#define ACTIVITY_SCALE 10000U

struct card_reading {
    int64_t start;
    int64_t end;
    uint64_t value;
    uint32_t device;
    uint8_t metric;
};

#define TENANT_LOAD_UNKNOWN 255U
#define TENANT_MEBIBYTES_MAX 0xffffffU

struct tenant_reading {
    uint32_t pid;
    uint32_t mebibytes; /* 0 if it is not known */
    uint32_t percent;   /* of the time with a kernel of its own running */
};

static inline uint64_t tenant_pack(struct tenant_reading tenant) {
    return (uint64_t)(tenant.pid & INT32_MAX) << 32 | tenant.mebibytes << 8 | tenant.percent;
}

static inline struct tenant_reading tenant_unpack(uint64_t value) {
    return (struct tenant_reading){(uint32_t)(value >> 32), (uint32_t)value >> 8, value & 0xff};
}
