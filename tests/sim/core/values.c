#include "core/values.h"

#include "core/os.h"

#include <string.h>

enum { MOST_ENTRIES = 128 };

enum certainty { UNKNOWN, GUESSED, KNOWN };

struct value {
    enum certainty certainty;
    int64_t number;
};

/* Oldest first. `element_bytes` is zero for zeroed memory, which suits any type. */
static struct entry {
    uintptr_t start, end;
    uint8_t element_bytes;
    struct value value;
    uint64_t kernel;
} entries[MOST_ENTRIES];
static size_t entry_count;
static uint64_t kernel_count;
static bool counted_runs;

void sim_values_forget(const void *start, size_t bytes) {
    size_t kept = 0;
    for (size_t i = 0; i < entry_count; i++) {
        if (entries[i].start < (uintptr_t)start + bytes && (uintptr_t)start < entries[i].end)
            continue;
        if (kept != i)
            entries[kept] = entries[i];
        kept++;
    }
    entry_count = kept;
}

static void remember(const void *start, size_t bytes, struct entry entry) {
    sim_values_forget(start, bytes);
    if (entry.value.certainty == UNKNOWN)
        return;
    if (entry_count == MOST_ENTRIES)
        memmove(entries, entries + 1, --entry_count * sizeof *entries);
    entry.start = (uintptr_t)start;
    entry.end = entry.start + bytes;
    entries[entry_count++] = entry;
}

static struct entry find(const void *start, size_t bytes) {
    for (size_t i = entry_count; i--;)
        if (entries[i].start <= (uintptr_t)start && (uintptr_t)start + bytes <= entries[i].end)
            return entries[i];
    return (struct entry){0};
}

static struct value value_of(struct sim_tensor tensor) {
    if (!tensor.element_bytes)
        return (struct value){0};
    struct entry entry = find(tensor.start, tensor.count * tensor.element_bytes);
    bool fits = !entry.element_bytes || entry.element_bytes == tensor.element_bytes;
    return fits ? entry.value : (struct value){0};
}

static int64_t apply(enum sim_operation operation, int64_t a, int64_t b) {
    switch (operation) {
    case SIM_FILL:
        return b;
    case SIM_NOT:
        return !a;
    case SIM_AND:
        return a & b;
    case SIM_OR:
        return a | b;
    case SIM_XOR:
        return a ^ b;
    case SIM_MULTIPLY:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case SIM_EQUAL:
        return a == b;
    case SIM_UNEQUAL:
        return a != b;
    case SIM_AT_LEAST:
        return a >= b;
    case SIM_ABOVE:
        return a > b;
    case SIM_AT_MOST:
        return a <= b;
    case SIM_BELOW:
        return a < b;
    default:
        return a;
    }
}

/* What a healthy job finds: no NaN, no infinity, no negative index and no end-of-text token. */
static struct value guess(const struct sim_formula *formula) {
    const char *other = formula->inputs[1].start;
    bool is_equal = other ? other == formula->inputs[0].start : !formula->scalar;
    switch (formula->operation) {
    case SIM_ANY:
        return (struct value){KNOWN, false};
    case SIM_ALL:
        return (struct value){KNOWN, true};
    case SIM_EQUAL:
        return (struct value){GUESSED, is_equal};
    case SIM_UNEQUAL:
        return (struct value){GUESSED, !is_equal};
    case SIM_BELOW:
        return (struct value){is_equal ? GUESSED : UNKNOWN, false};
    default:
        return (struct value){0};
    }
}

static struct value evaluate(const struct sim_formula *formula) {
    if (formula->operation == SIM_OPAQUE || !formula->output.element_bytes)
        return (struct value){0};
    struct value operands[2];
    for (size_t i = 0; i < 2; i++)
        operands[i] = formula->inputs[i].start ? value_of(formula->inputs[i])
                                               : (struct value){KNOWN, formula->scalar};
    enum certainty certainty = sim_min(operands[0].certainty, operands[1].certainty);
    bool is_check = formula->operation == SIM_ANY || formula->operation == SIM_ALL;
    if (certainty < (is_check ? KNOWN : GUESSED))
        return guess(formula);
    int64_t number = apply(formula->operation, operands[0].number, operands[1].number);
    /* Single bytes are nearly always booleans, which must be 0 or 1. */
    bool is_truth =
        is_check || (formula->operation == SIM_CAST && formula->output.element_bytes == 1);
    return (struct value){certainty, is_truth ? number != 0 : number};
}

void sim_values_compute(const struct sim_formula *formula) {
    kernel_count++;
    counted_runs = formula->operation == SIM_COUNT_RUNS;
    struct sim_tensor output = formula->output;
    if (output.start)
        remember(output.start, output.count * sim_max(output.element_bytes, 1),
                 (struct entry){.element_bytes = output.element_bytes,
                                .value = evaluate(formula),
                                .kernel = kernel_count});
}

void sim_values_zero(const void *start, size_t bytes) {
    remember(start, bytes, (struct entry){.value = {KNOWN, 0}});
}

void sim_values_copy(const void *target, const void *source, size_t bytes) {
    remember(target, bytes, find(source, bytes));
}

/* An older value may have been overwritten by a kernel whose output is not known. */
bool sim_values_read(void *target, const void *source, size_t bytes) {
    struct entry entry = find(source, bytes);
    if (counted_runs && bytes == sizeof(int64_t))
        entry = (struct entry){.element_bytes = bytes, .value = {KNOWN, 1}, .kernel = kernel_count};
    if (!entry.element_bytes || entry.kernel != kernel_count)
        return false;
    for (size_t at = 0; at + entry.element_bytes <= bytes; at += entry.element_bytes)
        memcpy((char *)target + at, &entry.value.number, entry.element_bytes);
    return true;
}
