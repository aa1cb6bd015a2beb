/* Allocation that cannot fail: without memory the command ends with a message. */
#pragma once

#include <errno.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

void exit_without_memory(void) __attribute__((noreturn));

/* Zeroed. */
void *allocate(size_t bytes) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *copy_bytes(const void *bytes, size_t length) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

static inline void free_pointed_to(void *pointer) {
    int error = errno; /* which free changes before glibc 2.33 */
    free(*(void **)pointer);
    errno = error;
}

/* For a pointer, or a VEC, that is freed when its block is left. */
#define AUTO_FREE __attribute__((cleanup(free_pointed_to)))

static inline void replace_text(char **text, char *other) {
    free(*text);
    *text = other;
}
