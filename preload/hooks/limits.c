/* A process that limits its own address space must not find the rings taking most of it. */
#include "hooks/real.h"
#include "process.h"
#include "shared_memory.h"

#include <errno.h>
#include <sys/resource.h>

static void fit_rings(void) {
    int saved_errno = errno;
    /* Asking makes a forked child map its rings now, rather than on another thread meanwhile. */
    if (process_is_recording() || atomic_load(process_state) != PROCESS_ATTACHING)
        shared_memory_shrink_to_limit();
    errno = saved_errno;
}

#define LIMIT_HOOK(function, parameters, arguments)                                                \
    LIBC_HOOK(int, function, parameters, IN_HANDLERS) {                                            \
        int result = REAL(function) arguments;                                                     \
        if (result == 0 && resource == RLIMIT_AS && limit)                                         \
            fit_rings();                                                                           \
        return result;                                                                             \
    }

// clang-format off
LIMIT_HOOK(setrlimit, (int resource, const void *limit), (resource, limit))
LIMIT_HOOK(setrlimit64, (int resource, const void *limit), (resource, limit))
LIMIT_HOOK(prlimit, (int pid, int resource, const void *limit, void *old), (pid, resource, limit, old))
LIMIT_HOOK(prlimit64, (int pid, int resource, const void *limit, void *old), (pid, resource, limit, old))
// clang-format on
