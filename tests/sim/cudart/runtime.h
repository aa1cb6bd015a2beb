/* How libcudart's functions are defined: a name, its parameters and one expression. */
#ifndef SIM_RUNTIME_H
#define SIM_RUNTIME_H

#include "core/call.h"

#include <cuda_runtime_api.h>

/* Keeps a failure for cudaGetLastError. */
cudaError_t runtime_finish(CUresult result);

#define RUNTIME_AS(needs, per_thread, ...)                                                         \
    SIM_API(cudaError_t, runtime_finish, SIM_RUNTIME, needs, per_thread, __VA_ARGS__)
#define RUNTIME(...) RUNTIME_AS(SIM_NEEDS_CONTEXT, false, __VA_ARGS__)
#define RUNTIME_NO_CONTEXT(...) RUNTIME_AS(SIM_NEEDS_DRIVER, false, __VA_ARGS__)
/* These add the twin that a build with per-thread default streams calls. */
#define RUNTIME_PTSZ(name, ...)                                                                    \
    RUNTIME(name, __VA_ARGS__) RUNTIME_AS(SIM_NEEDS_CONTEXT, true, name##_ptsz, __VA_ARGS__)
#define RUNTIME_PTDS(name, ...)                                                                    \
    RUNTIME(name, __VA_ARGS__) RUNTIME_AS(SIM_NEEDS_CONTEXT, true, name##_ptds, __VA_ARGS__)

#endif
