/* Numbers in a block. Each function here writes a field, or reads and checks it. */
#pragma once

#include "model/catalog.h"

typedef VEC(uint8_t) byte_list;

/* Times and correlation ids are stored as differences, starting from zero in each block. */
struct coder {
    struct catalog *catalog;
    byte_list *output; /* NULL when reading */
    const uint8_t *input;
    const uint8_t *input_end;
    int64_t time;
    int64_t correlation;
    bool malformed;
};

/* About 36 years of uptime. Times below it can be summed and subtracted without overflow. */
#define TIME_LIMIT (1LL << 60)
#define LINE_LIMIT (1U << 31)
#define SIZE_LIMIT (1ULL << 63)

static inline void put_number(byte_list *output, uint64_t value) {
    if (__builtin_expect(output->count + 10 > output->capacity, 0)) {
        output->capacity = output->capacity * 2 + 16;
        output->items = reallocate(output->items, output->capacity, 1);
    }
    uint8_t *out = output->items + output->count;
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    output->count = (size_t)(out - output->items);
}

static inline uint64_t get_number(struct coder *coder) {
    if (__builtin_expect(coder->input < coder->input_end && *coder->input < 0x80, 1))
        return *coder->input++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && coder->input < coder->input_end; shift += 7) {
        uint8_t byte = *coder->input++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    coder->malformed = true;
    return 0;
}

/* Writes `value`, or reads one that must be below `limit`. */
static inline uint64_t code_number(struct coder *coder, uint64_t value, uint64_t limit) {
    if (coder->output) {
        put_number(coder->output, value);
        return value;
    }
    value = get_number(coder);
    if (value < limit)
        return value;
    coder->malformed = true;
    return 0;
}

static inline int64_t code_difference(struct coder *coder, int64_t value, int64_t *base,
                                      int64_t limit) {
    uint64_t difference = (uint64_t)value - (uint64_t)*base;
    uint64_t zigzag = code_number(coder, difference << 1 ^ -(difference >> 63), UINT64_MAX);
    uint64_t result = (uint64_t)*base + (zigzag >> 1 ^ -(zigzag & 1));
    if (result >= (uint64_t)limit) {
        coder->malformed = true;
        result = 0;
    }
    return *base = (int64_t)result;
}

#define CODE(field, limit)                                                                         \
    ((field) = (__typeof__(field))code_number(coder, (uint64_t)(field), limit))
#define CODE_U8(field) CODE(field, 1U << 8)
#define CODE_U32(field) CODE(field, 1ULL << 32)
#define CODE_ID(field, table) CODE(field, coder->catalog->table.count)
#define CODE_TIME(field) ((field) = code_difference(coder, field, &coder->time, TIME_LIMIT))

static inline void code_span(struct coder *coder, int64_t *start, int64_t *end) {
    int64_t duration = *end - *start;
    CODE_TIME(*start);
    *end = *start + CODE(duration, (uint64_t)(TIME_LIMIT - *start));
}

static inline void code_correlation(struct coder *coder, uint32_t *correlation) {
    *correlation = (uint32_t)code_difference(coder, *correlation, &coder->correlation, 1LL << 32);
}
