/* What NVML said of a card over a stretch of time. */
#ifndef GPUWHY_MODEL_READING_H
#define GPUWHY_MODEL_READING_H

#include <stdint.h>

struct card_reading {
    int64_t start;
    int64_t end;
    uint64_t value;
    uint32_t device;
    uint8_t metric;
};

#endif
