/* NCCL's version and errors. */
#include "nccl/internal.h"

#include <stdarg.h>
#include <stdio.h>

enum { VERSION = 23203 };

static char last_error[256];

ncclResult_t team_fail(ncclComm_t comm, ncclResult_t error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misfires when given several files. */
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    sim_say("NCCL: %s", last_error);
    if (comm)
        comm->error = error;
    return error;
}

ncclResult_t ncclGetVersion(int *version) {
    if (!version)
        return ncclInvalidArgument;
    *version = VERSION;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
    switch (result) {
    case ncclSuccess:
        return "no error";
    case ncclInvalidArgument:
        return "invalid argument";
    case ncclInvalidUsage:
        return "invalid usage";
    case ncclRemoteError:
        return "another rank ended or never came";
    default:
        return "error in the simulated NCCL";
    }
}

const char *ncclGetLastError(ncclComm_t comm) {
    return last_error;
}
