#include "util/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void exit_without_memory(void) {
    fputs("gpuwhy: out of memory\n", stderr);
    exit(1);
}

static void *checked(void *memory) {
    if (!memory)
        exit_without_memory();
    return memory;
}

void *allocate(size_t bytes) {
    return checked(calloc(1, MAX(bytes, 1)));
}

void *reallocate(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, MAX(count, 1), size));
}

/* With a terminator, so that it also copies text. */
void *copy_bytes(const void *bytes, size_t length) {
    void *copy = allocate(length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
