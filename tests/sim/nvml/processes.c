/* Who uses a GPU, and how much of its memory and time. */
#include "core/os.h"
#include "nvml/internal.h"

#include <limits.h>
#include <time.h>

static const uint64_t RESERVED_BYTES = 600 << 20;

static nvmlMemory_v2_t memory_of(const struct sim_gpu *gpu) {
    struct monitor_tenant tenants[MONITOR_MOST_PROCESSES];
    uint64_t used = 0, total = gpu->memory_bytes;
    for (size_t i = monitor_tenants(gpu, tenants); i-- > 0;)
        used += tenants[i].memory_bytes;
    used = sim_min(used, total);
    uint64_t reserved = gpu->instance_id ? 0 : sim_min(RESERVED_BYTES, total - used);
    return (nvmlMemory_v2_t){nvmlMemory_v2, total, reserved, total - reserved - used, used};
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    if (memory && memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return ANSWER_ABOUT(device, memory, memory_of(monitor_gpu(device)));
}

/* The first version counts what the driver reserves as used. */
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    nvmlMemory_v2_t full = {.version = nvmlMemory_v2};
    nvmlReturn_t status = nvmlDeviceGetMemoryInfo_v2(device, memory ? &full : NULL);
    return ANSWER_AFTER(status, memory,
                        ((nvmlMemory_t){full.total, full.free, full.used + full.reserved}));
}

static size_t listed_tenants(nvmlDevice_t device, struct monitor_tenant *tenants) {
    if (monitor_settings.pids == MONITOR_HIDDEN_PIDS)
        return 0;
    return monitor_tenants(monitor_gpu(device), tenants);
}

static nvmlReturn_t make_room(unsigned *count, size_t needed, const void *array) {
    bool fits = !needed || (array && needed <= *count);
    *count = needed;
    return fits ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_t *processes) {
    if (!count || monitor_check(monitor_gpu(device)) != NVML_SUCCESS)
        return monitor_check(false);
    struct monitor_tenant tenants[MONITOR_MOST_PROCESSES];
    nvmlReturn_t status = make_room(count, listed_tenants(device, tenants), processes);
    for (unsigned i = 0; status == NVML_SUCCESS && i < *count; i++) {
        unsigned instance = tenants[i].gpu->instance_id;
        processes[i] = (nvmlProcessInfo_t){tenants[i].pid, tenants[i].memory_bytes,
                                           instance ? instance : UINT_MAX, instance ? 0 : UINT_MAX};
    }
    return status;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_v2_t *processes) {
    return nvmlDeviceGetComputeRunningProcesses_v3(device, count, processes);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                  nvmlProcessInfo_v1_t *processes) {
    if (!count || monitor_check(monitor_gpu(device)) != NVML_SUCCESS)
        return monitor_check(false);
    struct monitor_tenant tenants[MONITOR_MOST_PROCESSES];
    nvmlReturn_t status = make_room(count, listed_tenants(device, tenants), processes);
    for (unsigned i = 0; status == NVML_SUCCESS && i < *count; i++)
        processes[i] = (nvmlProcessInfo_v1_t){tenants[i].pid, tenants[i].memory_bytes};
    return status;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                      nvmlProcessInfo_t *processes) {
    return ANSWER_ABOUT(device, count, 0);
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                        nvmlProcessInfo_t *processes) {
    return ANSWER_ABOUT(device, count, 0);
}

/* In microseconds of real time. The clocks are compared once, so that a period has one stamp. */
static uint64_t period_stamp(void) {
    static _Atomic uint64_t offset_ns;
    if (!offset_ns) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        offset_ns = now.tv_sec * 1000000000ULL + now.tv_nsec - sim_now();
    }
    return (monitor_period_start() + MONITOR_PERIOD_NS + offset_ns) / 1000;
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device,
                                             nvmlProcessUtilizationSample_t *samples,
                                             unsigned *count, unsigned long long last_seen) {
    if (!count || monitor_check(monitor_gpu(device)) != NVML_SUCCESS)
        return monitor_check(false);
    if (monitor_settings.no_utilization || monitor_gpu(device)->card->instance_count)
        return NVML_ERROR_NOT_SUPPORTED;
    struct monitor_tenant tenants[MONITOR_MOST_PROCESSES];
    uint64_t stamp = period_stamp();
    size_t listed = listed_tenants(device, tenants), busy = 0;
    for (size_t i = 0; i < listed; i++)
        if (tenants[i].busy_percent)
            tenants[busy++] = tenants[i];
    if (!busy || stamp <= last_seen)
        return NVML_ERROR_NOT_FOUND;
    nvmlReturn_t status = make_room(count, busy, samples);
    for (size_t i = 0; status == NVML_SUCCESS && i < busy; i++)
        samples[i] = (nvmlProcessUtilizationSample_t){
            .pid = tenants[i].pid, .timeStamp = stamp, .smUtil = tenants[i].busy_percent};
    return status;
}
