#include "mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONTEXT_MAX 8U

struct number {
    char bytes[32];
    size_t count;
};

static unsigned below(unsigned *seed, size_t limit) {
    return (unsigned)rand_r(seed) % limit;
}

/* Beside a power of two, and most often one of the largest. */
static struct number choose_number(enum notation notation, unsigned *seed) {
    unsigned bits = below(seed, 2) ? 64 - below(seed, 16) : below(seed, 49);
    uint64_t value = (bits < 64 ? 1ULL << bits : 0) - below(seed, 3);
    struct number number = {0};
    if (notation == DECIMAL) {
        number.count =
            (size_t)sprintf(number.bytes, "%s%" PRIu64, below(seed, 8) ? "" : "-", value);
        return number;
    }
    for (; value >= 0x80; value >>= 7)
        number.bytes[number.count++] = (char)(value | 0x80);
    number.bytes[number.count++] = (char)value;
    return number;
}

/* 0 unless a number starts there. */
static size_t length_at(enum notation notation, const uint8_t *data, size_t size, size_t at) {
    size_t end = at;
    if (notation == DECIMAL) {
        while (end < size && isdigit(data[end]))
            end++;
        return isdigit(data[at - 1]) ? 0 : end - at;
    }
    while (end < size && data[end] >= 0x80)
        end++;
    return data[at - 1] >= 0x80 || end == size ? 0 : end + 1 - at;
}

/* Numbers that follow the same bytes are likely to be the same field of other events. */
size_t mutate(enum notation notation, uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (size <= CONTEXT_MAX || below(&seed, 2))
        return LLVMFuzzerMutate(data, size, room);
    struct number number = choose_number(notation, &seed);
    size_t at = CONTEXT_MAX + below(&seed, size - CONTEXT_MAX);
    while (at < size && !length_at(notation, data, size, at))
        at++;
    uint8_t context[CONTEXT_MAX];
    size_t context_bytes = 2 + below(&seed, CONTEXT_MAX - 1);
    memcpy(context, data + at - context_bytes, context_bytes);
    for (unsigned left = 1U << below(&seed, 6); left && at < size; at++) {
        bool is_alike = memcmp(context, data + at - context_bytes, context_bytes) == 0;
        size_t old = is_alike ? length_at(notation, data, size, at) : 0;
        if (!old || size - old + number.count > room)
            continue;
        memmove(data + at + number.count, data + at + old, size - at - old);
        memcpy(data + at, number.bytes, number.count);
        size = size - old + number.count;
        at += number.count - 1;
        left--;
    }
    return size;
}
