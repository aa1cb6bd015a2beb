/* The variables that limit a recording. */
#pragma once

#include <stdint.h>

#define ENV_MAX_DISK "GPUWHY_MAX_DISK"
#define ENV_MAX_OVERHEAD "GPUWHY_MAX_OVERHEAD"
#define ENV_TRACE_ALL "GPUWHY_TRACE_ALL"
#define ENV_DEVICE_WINDOWS "GPUWHY_DEVICE_WINDOWS"

/* When the device is traced. All zeroes is all the time. */
struct tracing_limit {
    double budget;  /* the share by which the job may be slowed */
    int64_t length; /* or else, so much of each period */
    int64_t period;
};

/* The cap on disk use that is set, or the default if none is or it is not valid. */
int64_t settings_disk_cap(void);

/* Likewise for the budget. Windows replace it, and asking to trace all lifts either. */
struct tracing_limit settings_tracing_limit(void);

/* NULL, or a new text that says which variable is not valid, and why. */
char *settings_problem(void);
