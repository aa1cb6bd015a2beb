/* Reductions. Integers wrap as on a GPU, and the rest are combined as doubles. */
#include "nccl/internal.h"

#include <string.h>

size_t team_type_size(ncclDataType_t type) {
    static const uint8_t sizes[ncclNumTypes] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    return sizes[type];
}

union single {
    uint32_t bits;
    float value;
};

/* Shifting a half's fields into a float's places leaves its exponent 112 too small. */
static float from_half(uint16_t half) {
    float size = (union single){(half & 0x7fffU) << 13}.value * 0x1p112F;
    return half & 0x8000 ? -size : size;
}

static uint16_t to_half(float value) {
    enum { INFINITE = 0x7c00 };
    uint32_t bits = (union single){.value = value * 0x1p-112F}.bits;
    return (bits >> 16 & 0x8000) | sim_min(((bits & 0x7fffffff) + 0x1000) >> 13, INFINITE);
}

static double load_real(const char *block, size_t i, ncclDataType_t type) {
    if (type == ncclFloat64)
        return ((const double *)block)[i];
    if (type == ncclFloat32)
        return ((const float *)block)[i];
    uint16_t bits = ((const uint16_t *)block)[i];
    return type == ncclFloat16 ? from_half(bits) : (union single){(uint32_t)bits << 16}.value;
}

static void store_real(void *block, size_t i, ncclDataType_t type, double value) {
    if (type == ncclFloat64)
        ((double *)block)[i] = value;
    else if (type == ncclFloat32)
        ((float *)block)[i] = value;
    else if (type == ncclFloat16)
        ((uint16_t *)block)[i] = to_half(value);
    else
        ((uint16_t *)block)[i] = ((union single){.value = value}.bits + 0x8000) >> 16;
}

static __int128 load_integer(const char *block, size_t i, ncclDataType_t type) {
    size_t size = team_type_size(type), spare_bits = 64 - 8 * size;
    uint64_t bits = 0;
    memcpy(&bits, block + i * size, size);
    if (type == ncclInt8 || type == ncclInt32 || type == ncclInt64)
        return (int64_t)(bits << spare_bits) >> spare_bits;
    return bits;
}

#define COMBINE(op, a, b, product)                                                                 \
    ((op) == ncclProd  ? (product)                                                                 \
     : (op) == ncclMax ? ((a) > (b) ? (a) : (b))                                                   \
     : (op) == ncclMin ? ((a) < (b) ? (a) : (b))                                                   \
                       : (a) + (b))

static void reduce_integer(const struct team_transfer *transfer, const char *const *inputs,
                           size_t i) {
    __int128 total = load_integer(inputs[0], i, transfer->type);
    for (int rank = 1; rank < transfer->comm->size; rank++) {
        __int128 next = load_integer(inputs[rank], i, transfer->type);
        total = COMBINE(transfer->op, total, next, (__int128)((uint64_t)total * (uint64_t)next));
    }
    uint64_t bits = transfer->op == ncclAvg ? total / transfer->comm->size : total;
    size_t size = team_type_size(transfer->type);
    memcpy((char *)transfer->output + i * size, &bits, size);
}

static void reduce_real(const struct team_transfer *transfer, const char *const *inputs, size_t i) {
    double total = load_real(inputs[0], i, transfer->type);
    for (int rank = 1; rank < transfer->comm->size; rank++) {
        double next = load_real(inputs[rank], i, transfer->type);
        total = COMBINE(transfer->op, total, next, total * next);
    }
    store_real(transfer->output, i, transfer->type,
               transfer->op == ncclAvg ? total / transfer->comm->size : total);
}

/* Eight-bit floats are left as they are. */
void team_reduce(const struct team_transfer *transfer, const char *const *inputs, size_t bytes) {
    for (size_t i = 0; i < bytes / team_type_size(transfer->type); i++) {
        if (transfer->type < ncclFloat16)
            reduce_integer(transfer, inputs, i);
        else if (transfer->type < ncclFloat8e4m3)
            reduce_real(transfer, inputs, i);
    }
}
