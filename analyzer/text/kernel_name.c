#include "text/kernel_name.h"

#include "text/width.h"
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>

#define NAME_WIDTH_MAX 100
#define ANONYMOUS "(anonymous namespace)"

/* How the names of kernels that apply an operation end, and what the names of operations hold. */
static const char *const APPLIERS[] = {"elementwise_kernel",
                                       "elementwise_kernel_with_index",
                                       "reduce_kernel",
                                       "apply_kernel",
                                       "device_kernel",
                                       "Kernel2",
                                       NULL};
static const char *const OPERATIONS[] = {"Functor",  "functor", "_kernel", "KernelImpl", "Ops",
                                         "cutlass_", "Gemm",    "Flash",   NULL};
static const char *const ADAPTERS[] = {"gpu_", "BinaryFunctor", "AUnaryFunctor", "BUnaryFunctor",
                                       NULL};

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static struct label cut(const char *text, size_t length) {
    size_t shown = MIN(length, bytes_within(text, NAME_WIDTH_MAX));
    return format_label("%.*s%s", (int)shown, text, shown < length ? "..." : "");
}

/* The last word outside brackets before the parameters, or NULL. */
static const char *find_function(const char *text) {
    const char *function = NULL;
    for (size_t depth = 0; *text;) {
        size_t length = word_length(text);
        if (length && !depth)
            function = text;
        else if (*text == '(' && !depth && !starts_with(text, ANONYMOUS))
            break;
        else if (strchr("<([{", *text))
            depth++;
        else if (strchr(">)]}", *text) && depth)
            depth--;
        text += MAX(length, 1);
    }
    return function;
}

/* Empty if the template's arguments name none. */
static struct label find_operation(const char *arguments) {
    size_t depth = 0;
    for (const char *text = arguments; *text == '<' || (depth && *text);) {
        size_t length = word_length(text);
        struct label word = cut(text, length);
        if (length && text[length] != ':' && matches_any(word.text, contains, OPERATIONS) &&
            !matches_any(word.text, starts_with, ADAPTERS))
            return word;
        depth += (size_t)(*text == '<') - (*text == '>');
        text += MAX(length, 1);
    }
    return (struct label){""};
}

static struct label shorten(const char *name) {
    const char *function = strpbrk(name, "<(:") ? find_function(name) : NULL;
    if (!function)
        return cut(name, strlen(name));
    size_t length = word_length(function);
    struct label label = cut(function, length);
    if (!matches_any(label.text, ends_with, APPLIERS) && strcmp(label.text, "Kernel") != 0)
        return label;
    struct label operation = find_operation(function + length);
    size_t used = strlen(label.text);
    if (operation.text[0])
        snprintf(label.text + used, sizeof label.text - used, "<%.150s>", operation.text);
    return label;
}

struct label kernel_name_label(const char *symbol) {
    AUTO_FREE char *name = demangle(symbol);
    return shorten(name);
}
