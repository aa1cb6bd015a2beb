#include "read/trace/span_names.h"

#include "util/text.h"

#include <ctype.h>

#define MODULE_PREFIX "nn.Module: "

static const char *const OPERATOR_PREFIXES[] = {
    "aten::", "autograd::", "torch::", "c10d::", "cub::", "thrust::", "triton_", NULL};
/* What torch.autograd.profiler.emit_nvtx appends to each name. */
static const char *const INSTANCE_MARKS[] = {", seq = ", ", op_id = ", ", sizes = ", NULL};
static const char *const ANONYMOUS_OWNERS[] = {"type ", "PyCapsule ", "pybind11", NULL};

/* Takes over `name`. */
static uint32_t label(struct import *import, enum frame_kind kind, char *name) {
    struct frame frame = {.function = import_string(import, name, strlen(name)), .kind = kind};
    free(name);
    return import_frame(import, frame);
}

static bool is_separator(char character) {
    return strchr(" #=:_-/[(", character) != NULL;
}

/* Numbers that stand alone tell instances apart: "IO 30" becomes "IO", and "0 to 9" "# to #". */
static char *without_numbers(const char *name) {
    char *copy = allocate(strlen(name) + 1);
    size_t length = 0;
    size_t numbers = 0;
    bool ends_in_number = false;
    for (const char *at = name; *at;) {
        size_t digits = at == name || is_separator(at[-1]) ? strspn(at, "0123456789") : 0;
        ends_in_number = digits && !isalpha((unsigned char)at[digits]);
        numbers += ends_in_number;
        copy[length++] = ends_in_number ? '#' : *at;
        at += ends_in_number ? digits : 1;
    }
    while (numbers == 1 && ends_in_number && length > 1 && is_separator(copy[length - 1]))
        copy[--length] = '\0';
    return copy;
}

static bool is_backward_node(const char *name) {
    const char *word = strstr(name, "Backward");
    return word && word > name && !strchr(name, ' ');
}

static bool is_operator(const struct import *import, const char *name, enum frame_kind given) {
    if (strchr(name, '#'))
        return false;
    if (given == FRAME_IS_OPERATOR && (import->ranges_are_marked || contains(name, "::")))
        return true;
    return matches_any(name, starts_with, OPERATOR_PREFIXES) || is_backward_node(name);
}

static uint32_t operator_or_range(struct import *import, const char *text, enum frame_kind given) {
    char *name = copy_bytes(text, strlen(text));
    for (const char *const *mark = INSTANCE_MARKS; *mark; mark++) {
        char *found = strstr(name, *mark);
        if (found)
            *found = '\0';
    }
    if (is_operator(import, name, given))
        return label(import, FRAME_IS_OPERATOR, name);
    import->catalog->provenance.has_ranges = true;
    uint32_t frame = label(import, FRAME_IS_RANGE, without_numbers(name));
    free(name);
    return frame;
}

/* "<built-in function print>", or "<built-in method flush of _io.FileIO object at 0x7f>". */
static char *built_in_name(const char *text) {
    const char *name = strchr(strchr(text, ' ') + 1, ' ');
    name = name ? name + 1 : text;
    int length = (int)strcspn(name, " >");
    const char *owner = starts_with(name + length, " of ") ? name + length + strlen(" of ") : NULL;
    if (!owner || matches_any(owner, starts_with, ANONYMOUS_OWNERS))
        return format_text("%.*s", length, name);
    return format_text("%.*s.%.*s", (int)strcspn(owner, " >"), owner, length, name);
}

static uint32_t python_frame(struct import *import, const char *text, enum frame_kind kind) {
    if (starts_with(text, "<built-in "))
        return label(import, FRAME_IS_BUILT_IN, built_in_name(text));
    const char *after_line = strstr(text, "): ");
    const char *line = after_line ? memrchr(text, '(', (size_t)(after_line - text)) : NULL;
    if (!line || starts_with(text, MODULE_PREFIX))
        return label(import, FRAME_IS_RANGE, format_text("%s", text));
    struct provenance *provenance = &import->catalog->provenance;
    provenance->has_lines |= kind == FRAME_IS_TRACED_LINE;
    provenance->has_functions |= kind == FRAME_IS_TRACED_FUNCTION;
    const char *function = after_line + strlen("): ");
    long number = strtol(line + 1, NULL, 10);
    return import_frame(
        import, (struct frame){.file = import_string(import, text, (size_t)(line - text)),
                               .function = import_string(import, function, strlen(function)),
                               .line = number > 0 && number <= INT32_MAX ? (uint32_t)number : 0,
                               .kind = kind});
}

uint32_t span_name_frame(struct import *import, const char *name, enum frame_kind kind) {
    if (kind == FRAME_IS_TRACED_FUNCTION)
        return python_frame(import, name, kind);
    if (kind == FRAME_IS_RANGE || kind == FRAME_IS_OPERATOR)
        return operator_or_range(import, name, kind);
    return label(import, kind, format_text("%s", name));
}

uint32_t span_name_stack(struct import *import, const char *list) {
    AUTO_FREE char *copy = copy_bytes(list, strlen(list));
    uint32_t stack = 0;
    size_t depth = 0;
    for (size_t length = strlen(copy); length && depth < STACK_DEPTH_MAX;) {
        char *separator = memrchr(copy, ';', length);
        const char *entry = separator ? separator + 1 : copy;
        entry += strspn(entry, " ");
        if (*entry) {
            stack = import_stack(import, stack, python_frame(import, entry, FRAME_IS_TRACED_LINE));
            depth++;
        }
        length = separator ? (size_t)(separator - copy) : 0;
        copy[length] = '\0';
    }
    return stack;
}
