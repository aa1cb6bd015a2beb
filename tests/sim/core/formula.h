/* What one of PyTorch's integer or boolean kernels computes, read from its name and arguments. */
#ifndef SIM_FORMULA_H
#define SIM_FORMULA_H

#include <stdbool.h>
#include <stdint.h>

enum sim_operation {
    SIM_OPAQUE,
    SIM_FILL,
    SIM_CAST,
    SIM_NOT,
    SIM_AND,
    SIM_OR,
    SIM_XOR,
    SIM_MULTIPLY,
    /* The comparisons are in the order of PyTorch's two enumerations. */
    SIM_EQUAL,
    SIM_UNEQUAL,
    SIM_AT_LEAST,
    SIM_ABOVE,
    SIM_AT_MOST,
    SIM_BELOW,
    SIM_ANY,
    SIM_ALL,
    SIM_EXTREME,
    SIM_COUNT_RUNS,
};

enum sim_layout {
    SIM_UNREAD,
    SIM_CONTIGUOUS,
    SIM_CASTING,
    SIM_STRIDED,
    SIM_REDUCTION,
    SIM_OUTPUT_FIRST
};

/* What the name says. */
struct sim_signature {
    enum sim_operation operation;
    enum sim_layout layout;
    uint8_t inputs, element_bytes;
    bool is_integer, has_scalar;
};

/* `element_bytes` is zero if the elements cannot be followed: they are floats, or have gaps. */
struct sim_tensor {
    const char *start;
    uint64_t count;
    uint8_t element_bytes;
};

/* What one launch does. Without a second input, `scalar` stands in for it. */
struct sim_formula {
    enum sim_operation operation;
    struct sim_tensor output, inputs[2];
    int64_t scalar;
};

struct sim_signature sim_signature_of(const char *mangled_name);
struct sim_formula sim_formula_of(struct sim_signature signature, void *const *arguments);

#endif
