#include "model/precision.h"

#include "util/text.h"

/* The first that fits holds, since kernels in narrow formats also name the fp32 they sum in. */
static const struct {
    const char *name;
    const char *marks[10];
} PRECISIONS[PRECISION_COUNT] = {
    [PRECISION_UNKNOWN] = {"unknown"},
    [PRECISION_FP8] = {"fp8", {"e4m3", "e5m2", "fp8", "nvjet_q"}},
    [PRECISION_BF16] = {"bf16", {"bf16", "BFloat16", "bfloat16", "nvjet_t", "_BBS_"}},
    [PRECISION_FP16] = {"fp16",
                        {"f16", "fp16", "Half", "half", "hgemm", "h884", "h1688", "nvjet_h",
                         "_HHS_"}},
    [PRECISION_TF32] = {"tf32", {"tf32", "tfloat32", "tensorop_s1688"}},
    [PRECISION_FP64] = {"fp64", {"dgemm", "d884", "f64", "<double"}},
    [PRECISION_FP32] = {"fp32", {"sgemm", "scudnn", "f32", "<float"}},
};

enum precision precision_of(const char *kernel) {
    for (enum precision precision = PRECISION_UNKNOWN + 1; precision < PRECISION_COUNT; precision++)
        if (matches_any(kernel, contains, PRECISIONS[precision].marks))
            return precision;
    return PRECISION_UNKNOWN;
}

const char *precision_name(enum precision precision) {
    return PRECISIONS[precision].name;
}
