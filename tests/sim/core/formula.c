/* The layouts are those of ATen/native/cuda/CUDALoops.cuh and Reduce.cuh in PyTorch's wheel. */
#include "core/formula.h"

#include "core/os.h"

#include <string.h>

enum { MOST_DIMENSIONS = 25 };
enum { TORCH_INT64 = 4, TORCH_BOOL = 11 };

struct reduce_config {
    uint32_t element_bytes, inputs, outputs, others[13];
};

/* The operands' type follows `word` in the name, unless `type` gives it. */
static const struct functor {
    const char *word;
    enum sim_operation operation;
    uint8_t inputs;
    char type;
} FUNCTORS[] = {
    {"FillFunctorI", SIM_FILL, 0, 0},
    {"direct_copy_kernel_cuda", SIM_CAST, 1, 'l'},
    {"bitwise_not_kernel_cudaERNS_18TensorIteratorBaseEEUlb", SIM_NOT, 1, 'b'},
    {"logical_not_kernel_cuda", SIM_NOT, 1, 'b'},
    {"BitwiseAndFunctorI", SIM_AND, 2, 0},
    {"BitwiseOrFunctorI", SIM_OR, 2, 0},
    {"BitwiseXorFunctorI", SIM_XOR, 2, 0},
    {"MulFunctorI", SIM_MULTIPLY, 2, 0},
    {"CompareEqFunctorI", SIM_EQUAL, 2, 0},
    {"compare_scalar_kernelI", SIM_AT_LEAST, 2, 0},
    {"14or_kernel_cuda", SIM_ANY, 1, 'b'},
    {"15and_kernel_cuda", SIM_ALL, 1, 'b'},
    {"MaxNanFunctorI", SIM_EXTREME, 1, 0},
    {"MinNanFunctorI", SIM_EXTREME, 1, 0},
    {"3rle6encode", SIM_COUNT_RUNS, 0, 'l'},
};

static enum sim_layout layout_of(const char *name) {
    if (strncmp(name, "_ZN2at6native", strlen("_ZN2at6native")) != 0)
        return SIM_UNREAD;
    if (strstr(name, "29vectorized_elementwise_kernelI"))
        return SIM_CONTIGUOUS;
    if (strstr(name, "27unrolled_elementwise_kernelI"))
        return strstr(name, "LoadWithCast") ? SIM_CASTING : SIM_CONTIGUOUS;
    if (strstr(name, "18elementwise_kernelI") && strstr(name, "gpu_kernel_impl_nocast"))
        return SIM_STRIDED;
    if (strstr(name, "13reduce_kernelI"))
        return SIM_REDUCTION;
    return strstr(name, "CatArrayBatchedCopy") ? SIM_OUTPUT_FIRST : SIM_UNREAD;
}

/* A type that is not built in is taken for a 16-bit float. */
static uint8_t bytes_of(char type) {
    return strchr("abh", type) ? 1 : strchr("fi", type) ? 4 : strchr("dl", type) ? 8 : 2;
}

static bool is_comparison(enum sim_operation operation) {
    return operation >= SIM_EQUAL && operation <= SIM_BELOW;
}

struct sim_signature sim_signature_of(const char *name) {
    struct sim_signature signature = {.layout = layout_of(name)};
    for (size_t i = 0; i < sizeof FUNCTORS / sizeof *FUNCTORS; i++) {
        const struct functor *functor = &FUNCTORS[i];
        const char *found = strstr(name, functor->word);
        if (!found)
            continue;
        const char *type = functor->type ? &functor->type : found + strlen(functor->word);
        signature.is_integer = strchr("abhsil", *type);
        if (!signature.is_integer && !is_comparison(functor->operation))
            break;
        if (functor->operation == SIM_CAST && signature.layout != SIM_CASTING)
            break;
        signature.operation = functor->operation;
        signature.element_bytes = bytes_of(*type);
        signature.has_scalar = functor->operation == SIM_AT_LEAST || strstr(name, "UnaryFunctorI");
        signature.inputs = functor->inputs - (functor->inputs && signature.has_scalar);
        break;
    }
    return signature;
}

static int64_t integer_at(const void *place, size_t bytes) {
    uint64_t bits = 0;
    memcpy(&bits, place, bytes);
    int unused = 64 - 8 * (int)bytes;
    return (int64_t)(bits << unused) >> unused;
}

static const char *pointer_at(const char *array, size_t index) {
    const char *pointer;
    memcpy(&pointer, array + index * sizeof pointer, sizeof pointer);
    return pointer;
}

/* An OffsetCalculator has a count, a divider for each dimension, and each tensor's strides. */
static size_t calculator_bytes(size_t tensors) {
    return sizeof(uint32_t) * (1 + MOST_DIMENSIONS * (3 + tensors));
}

static size_t pointer_aligned(size_t offset) {
    return (offset + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
}

static void read_functor(struct sim_formula *formula, struct sim_signature signature,
                         const char *functor) {
    size_t bytes = signature.element_bytes;
    if (signature.operation == SIM_FILL)
        formula->scalar = integer_at(functor, bytes);
    if (is_comparison(signature.operation))
        formula->operation += integer_at(functor, sizeof(int));
    if (signature.has_scalar)
        formula->scalar = integer_at(
            functor + sim_max(bytes, is_comparison(signature.operation) ? sizeof(int) : 1), bytes);
}

/* A loader or storer has each tensor's type in a byte, and then the sizes of their elements. */
static uint8_t cast_bytes(const char *caster, size_t index) {
    bool is_integer = caster[index] <= TORCH_INT64 || caster[index] == TORCH_BOOL;
    return is_integer ? integer_at(caster + sizeof(int) * (1 + index), sizeof(int)) : 0;
}

static struct sim_formula elementwise(struct sim_signature signature, void *const *arguments) {
    enum { COUNT, FUNCTOR, TENSORS, LOADER = 5, STORER };
    const char *functor = arguments[FUNCTOR], *tensors;
    uint8_t input_bytes = signature.is_integer ? signature.element_bytes : 0;
    if (signature.layout == SIM_STRIDED) {
        tensors = functor + pointer_aligned(calculator_bytes(signature.inputs + 1));
        functor = tensors + sizeof(void *) * (signature.inputs + 1);
        input_bytes = 0;
    } else {
        tensors = arguments[TENSORS];
    }
    uint64_t count = integer_at(arguments[COUNT], sizeof(int));
    struct sim_formula formula = {.operation = signature.operation,
                                  .output = {pointer_at(tensors, 0), count,
                                             is_comparison(signature.operation) ? 1 : input_bytes}};
    bool casts = signature.layout == SIM_CASTING && signature.operation != SIM_OPAQUE;
    if (casts)
        formula.output.element_bytes = cast_bytes(arguments[STORER], 0);
    for (size_t i = 0; i < signature.inputs; i++)
        formula.inputs[i] =
            (struct sim_tensor){pointer_at(tensors, i + 1), count,
                                casts ? cast_bytes(arguments[LOADER], i) : input_bytes};
    read_functor(&formula, signature, functor);
    return formula;
}

/* An empty functor and the identity come first, each in the room of one element. */
static struct sim_formula reduction(struct sim_signature signature, const char *argument) {
    size_t at = sim_max(2 * signature.element_bytes, sizeof(int));
    struct reduce_config config;
    memcpy(&config, argument + at, sizeof config);
    const char *tensors =
        argument + pointer_aligned(at + sizeof config + calculator_bytes(1) + calculator_bytes(2));
    return (struct sim_formula){
        .operation = signature.operation,
        .output = {pointer_at(tensors, 1), config.outputs, signature.element_bytes},
        .inputs = {{pointer_at(tensors, 0), (uint64_t)config.inputs * config.outputs,
                    signature.element_bytes}}};
}

struct sim_formula sim_formula_of(struct sim_signature signature, void *const *arguments) {
    if (signature.operation == SIM_COUNT_RUNS)
        return (struct sim_formula){.operation = SIM_COUNT_RUNS};
    /* In these two, the tensors lie behind a functor whose size is not known. */
    bool is_hidden = signature.operation == SIM_OPAQUE &&
                     (signature.layout == SIM_STRIDED || signature.layout == SIM_REDUCTION);
    if (!arguments || signature.layout == SIM_UNREAD || is_hidden)
        return (struct sim_formula){0};
    if (signature.layout == SIM_OUTPUT_FIRST)
        return (struct sim_formula){.output = {pointer_at(arguments[0], 0), 1, 0}};
    return signature.layout == SIM_REDUCTION ? reduction(signature, arguments[0])
                                             : elementwise(signature, arguments);
}
