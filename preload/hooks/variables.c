/* A script can choose its GPUs and its rank by changing its own environment. */
#include "setup.h"

#include <stdlib.h>

LIBC_HOOK(int, setenv, (const char *name, const char *value, int replace), NOT_IN_HANDLERS) {
    bool is_kept = !replace && name && getenv(name);
    int result = REAL(setenv)(name, value, replace);
    if (result == 0 && name && !is_kept)
        setup_note_variable(name, strlen(name), value, CALLER);
    return result;
}

LIBC_HOOK(int, unsetenv, (const char *name), NOT_IN_HANDLERS) {
    int result = REAL(unsetenv)(name);
    if (result == 0)
        setup_note_variable(name, strlen(name), NULL, CALLER);
    return result;
}

LIBC_HOOK(int, putenv, (char *entry), NOT_IN_HANDLERS) {
    int result = REAL(putenv)(entry);
    size_t length = strcspn(entry, "=");
    if (result == 0)
        setup_note_variable(entry, length, entry[length] ? entry + length + 1 : NULL, CALLER);
    return result;
}

LIBC_HOOK(int, clearenv, (void), NOT_IN_HANDLERS) {
    int result = REAL(clearenv)();
    if (result == 0)
        setup_note_cleared_environment(CALLER);
    return result;
}
