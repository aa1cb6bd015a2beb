/* A program that is started without gpuwhy's variables may use the GPU unseen, however briefly it
 * runs. These are also called between vfork and exec, so they only read, and set flags. */
#include "environment.h"
#include "hooks/real.h"
#include "process.h"
#include "shared_memory.h"

/* What libraries ask about the machine, often with an environment of their own making. */
static const char *const HARMLESS[] = {"cc",         "file",    "gcc",      "git",
                                       "hostname",   "ld",      "ldconfig", "lscpu",
                                       "nvidia-smi", "objdump", "uname"};

static bool keeps_recording(char *const *variables) {
    bool has_library = false;
    bool has_session = false;
    for (; variables && *variables; variables++) {
        has_library |= starts_with(*variables, "LD_PRELOAD=") &&
                       strstr(*variables, base_name(environment_library_path()));
        has_session |= starts_with(*variables, ENV_SESSION "=");
    }
    return has_library && has_session;
}

static void note_start(const char *path, char *const *variables) {
    for (size_t i = 0; path && i < COUNT_OF(HARMLESS); i++)
        if (strcmp(base_name(path), HARMLESS[i]) == 0)
            return;
    if (!keeps_recording(variables) && process_is_recording())
        shared->setup.has_unrecorded_child = true;
}

/* Only a failed exec returns. */
static void note_replacement(const char *function, bool is_replaced) {
    if (starts_with(function, "exec") && *process_state == PROCESS_RECORDING &&
        process_owns_rings())
        shared->setup.is_replaced = is_replaced;
}

#define START_HOOK(function, parameters, arguments, path, variables)                               \
    LIBC_HOOK(int, function, parameters, IN_HANDLERS) {                                            \
        note_start(path, variables);                                                               \
        note_replacement(#function, true);                                                         \
        int result = REAL(function) arguments;                                                     \
        note_replacement(#function, false);                                                        \
        return result;                                                                             \
    }

typedef char *const *list;

// clang-format off
START_HOOK(execve, (const char *path, list words, list variables), (path, words, variables), path, variables)
START_HOOK(execvpe, (const char *path, list words, list variables), (path, words, variables), path, variables)
START_HOOK(execv, (const char *path, list words), (path, words), path, environ)
START_HOOK(execvp, (const char *path, list words), (path, words), path, environ)
START_HOOK(system, (const char *command), (command), NULL, environ)
START_HOOK(posix_spawn, (void *pid, const char *path, void *actions, void *attributes, list words, list variables), (pid, path, actions, attributes, words, variables), path, variables)
START_HOOK(posix_spawnp, (void *pid, const char *path, void *actions, void *attributes, list words, list variables), (pid, path, actions, attributes, words, variables), path, variables)
// clang-format on
