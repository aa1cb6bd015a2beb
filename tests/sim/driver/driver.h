/* How libcuda's functions are defined: a name, its parameters and one expression. */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include "core/call.h"

#define DRIVER_AS(needs, per_thread, ...)                                                          \
    SIM_API(CUresult, (CUresult), SIM_DRIVER, needs, per_thread, __VA_ARGS__)
#define DRIVER(...) DRIVER_AS(SIM_NEEDS_CONTEXT, false, __VA_ARGS__)
#define DRIVER_NO_CONTEXT(...) DRIVER_AS(SIM_NEEDS_DRIVER, false, __VA_ARGS__)
/* These add the twin that a build with per-thread default streams calls. */
#define DRIVER_PTSZ(name, ...)                                                                     \
    DRIVER(name, __VA_ARGS__) DRIVER_AS(SIM_NEEDS_CONTEXT, true, name##_ptsz, __VA_ARGS__)
#define DRIVER_PTDS(name, ...)                                                                     \
    DRIVER(name, __VA_ARGS__) DRIVER_AS(SIM_NEEDS_CONTEXT, true, name##_ptds, __VA_ARGS__)

#endif
