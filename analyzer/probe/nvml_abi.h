/* What gpuwhy assumes of NVML, so that it builds without nvml.h. tests/capture/test_nvml_abi.py
 * holds all of it against that header. */
#pragma once

#include <stdint.h>

enum {
    NV_SUCCESS = 0,
    NV_NOT_SUPPORTED = 3,
    NV_NO_PERMISSION = 4,
    NV_NOT_FOUND = 6,
    NV_INSUFFICIENT_SIZE = 7,
    NV_DRIVER_NOT_LOADED = 9,
    NV_LIBRARY_NOT_FOUND = 12,
    NV_FUNCTION_NOT_FOUND = 13,
    NV_VERSION_MISMATCH = 18,
    NV_MIG_ENABLED = 1,
    NV_CLOCK_SM = 1,
    NV_TEMPERATURE_GPU = 0,
    NV_MEMORY_VERSION = 0x02000028,
    NV_REASON_IDLE = 0x1,
    NV_REASON_CLOCK_SETTING = 0x2,
    NV_REASON_POWER_CAP = 0x4,
    NV_REASON_HARDWARE_SLOWDOWN = 0x8,
    NV_REASON_SOFTWARE_THERMAL = 0x20,
    NV_REASON_HARDWARE_THERMAL = 0x40,
    NV_REASON_POWER_BRAKE = 0x80,
    NV_GPM_SUPPORT_VERSION = 1,
    NV_GPM_QUERY_VERSION = 1,
    NV_GPM_SM = 2,
    NV_GPM_OCCUPANCY = 3,
    NV_GPM_TENSOR = 5,
    NV_GPM_DRAM = 10,
};

/* The header's array grows with each release, and a driver may touch all of its own. */
#define NV_GPM_METRICS_ROOM 1024

struct nv_utilization {
    unsigned gpu;
    unsigned memory;
};

struct nv_memory {
    uint64_t total;
    uint64_t free;
    uint64_t used;
};

struct nv_memory_v2 {
    unsigned version;
    uint64_t total;
    uint64_t reserved;
    uint64_t free;
    uint64_t used;
};

struct nv_process {
    unsigned pid;
    uint64_t memory_bytes; /* all ones if it is not known */
    unsigned gpu_instance;
    unsigned compute_instance;
};

struct nv_process_sample {
    unsigned pid;
    uint64_t time; /* in microseconds */
    unsigned sm;
    unsigned memory;
    unsigned encoder;
    unsigned decoder;
};

struct nv_gpm_support {
    unsigned version;
    unsigned is_supported;
};

struct nv_gpm_metric {
    unsigned id;
    int status;
    double value;
    char *texts[3];
};

struct nv_gpm_query {
    unsigned version;
    unsigned count;
    void *earlier;
    void *later;
    struct nv_gpm_metric metrics[NV_GPM_METRICS_ROOM];
};

/* Each is nvmlNAME, and returns a status. */
#define NV_FUNCTIONS(X)                                                                            \
    X(Init_v2, (void))                                                                             \
    X(Shutdown, (void))                                                                            \
    X(SystemGetDriverVersion, (char *, unsigned))                                                  \
    X(DeviceGetCount_v2, (unsigned *))                                                             \
    X(DeviceGetHandleByIndex_v2, (unsigned, void **))                                              \
    X(DeviceGetName, (void *, char *, unsigned))                                                   \
    X(DeviceGetUUID, (void *, char *, unsigned))                                                   \
    X(DeviceGetMemoryInfo, (void *, struct nv_memory *))                                           \
    X(DeviceGetMemoryInfo_v2, (void *, struct nv_memory_v2 *))                                     \
    X(DeviceGetMigMode, (void *, unsigned *, unsigned *))                                          \
    X(DeviceGetMaxMigDeviceCount, (void *, unsigned *))                                            \
    X(DeviceGetMigDeviceHandleByIndex, (void *, unsigned, void **))                                \
    X(DeviceGetGpuInstanceId, (void *, unsigned *))                                                \
    X(DeviceGetComputeInstanceId, (void *, unsigned *))                                            \
    X(DeviceGetComputeRunningProcesses_v3, (void *, unsigned *, struct nv_process *))              \
    X(DeviceGetProcessUtilization,                                                                 \
      (void *, struct nv_process_sample *, unsigned *, unsigned long long))                        \
    X(DeviceGetUtilizationRates, (void *, struct nv_utilization *))                                \
    X(DeviceGetPowerUsage, (void *, unsigned *))                                                   \
    X(DeviceGetEnforcedPowerLimit, (void *, unsigned *))                                           \
    X(DeviceGetPowerManagementDefaultLimit, (void *, unsigned *))                                  \
    X(DeviceGetTemperature, (void *, int, unsigned *))                                             \
    X(DeviceGetClockInfo, (void *, int, unsigned *))                                               \
    X(DeviceGetMaxClockInfo, (void *, int, unsigned *))                                            \
    X(DeviceGetCurrentClocksEventReasons, (void *, uint64_t *))                                    \
    X(DeviceGetCurrentClocksThrottleReasons, (void *, uint64_t *))                                 \
    X(GpmQueryDeviceSupport, (void *, struct nv_gpm_support *))                                    \
    X(GpmSampleAlloc, (void **))                                                                   \
    X(GpmSampleGet, (void *, void *))                                                              \
    X(GpmMigSampleGet, (void *, unsigned, void *))                                                 \
    X(GpmMetricsGet, (struct nv_gpm_query *))
