/* CUPTI serves one client. These calls show that the job's own profiler wants it. */
#include "cupti/abi.h"
#include "cupti/tracing.h"
#include "hooks/cuda_resolve.h"

#define GIVE_WAY_HOOK(function, parameters, arguments, shortcut)                                   \
    DEFINE_HOOK(int, function, parameters, NOT_IN_HANDLERS, false) {                               \
        __typeof__(&hooked_##function) real = cuda_resolve(&function##_hook, CALLER);              \
        if (!real)                                                                                 \
            return ABI_ERROR_NOT_INITIALIZED;                                                      \
        tracing_give_way();                                                                        \
        return (shortcut) ? 0 : real arguments;                                                    \
    }

// clang-format off
GIVE_WAY_HOOK(cuptiSubscribe, (void *handle, void *callback, void *data), (handle, callback, data), false)
GIVE_WAY_HOOK(cuptiSubscribe_v2, (void *handle, void *callback, void *data, void *options), (handle, callback, data, options), false)
GIVE_WAY_HOOK(cuptiActivityRegisterCallbacks, (void *request, void *complete), (request, complete), false)
GIVE_WAY_HOOK(cuptiActivityRegisterTimestampCallback, (uint64_t (*clock)(void)), (clock), tracing_lend_clock(clock))
// clang-format on
