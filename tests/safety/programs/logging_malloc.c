/* An allocator that does I/O in the middle of a call, as those that log or read settings do. */
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes);

static __thread __attribute__((tls_model("initial-exec"))) volatile bool locked;

void *malloc(size_t bytes) {
    if (locked)
        abort();
    locked = true;
    void *memory = write(STDOUT_FILENO, "", 0) == 0 ? __libc_malloc(bytes) : NULL;
    locked = false;
    return memory;
}
