/* CUPTI serves one client. These calls show that the job's own profiler wants it. */
#include "cupti/abi.h"
#include "cupti/tracing.h"
#include "hooks/cuda_resolve.h"

#define GIVE_WAY_HOOK(function, parameters, arguments)                                             \
    DEFINE_HOOK(int, function, parameters, NOT_IN_HANDLERS, false) {                               \
        __typeof__(&hooked_##function) real = cuda_resolve(&function##_hook, CALLER);              \
        if (!real)                                                                                 \
            return ABI_ERROR_NOT_INITIALIZED;                                                      \
        tracing_give_way();                                                                        \
        return real arguments;                                                                     \
    }

// clang-format off
GIVE_WAY_HOOK(cuptiSubscribe, (void *handle, void *callback, void *data), (handle, callback, data))
GIVE_WAY_HOOK(cuptiSubscribe_v2, (void *handle, void *callback, void *data, void *options), (handle, callback, data, options))
GIVE_WAY_HOOK(cuptiActivityRegisterCallbacks, (void *request, void *complete), (request, complete))
/* CUPTI has to hear of the new clock: it maps device times by earlier readings of the old one. */
GIVE_WAY_HOOK(cuptiActivityRegisterTimestampCallback, (void *clock), (clock))
// clang-format on
