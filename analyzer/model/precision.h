/* The number format that a kernel's name says it works in. */
#pragma once

enum precision {
    PRECISION_UNKNOWN,
    PRECISION_FP8,
    PRECISION_BF16,
    PRECISION_FP16,
    PRECISION_TF32,
    PRECISION_FP64,
    PRECISION_FP32,
    PRECISION_COUNT
};

enum precision precision_of(const char *kernel);
const char *precision_name(enum precision precision);
