/* NVML: what the devices are, and how busy. It works without starting CUDA. */
#include "core/device.h"
#include "core/settings.h"
#include "core/usage.h"

/* PyTorch looks some functions up by their first names, which the header otherwise hides. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { CLOCK_MHZ = 1000, MILLIWATTS = 60000, CELSIUS = 35 };

static atomic_int users;

static int index_of(nvmlDevice_t device) {
    for (int i = 0; i < SIM_DEVICE_COUNT; i++)
        if ((void *)device == sim_device_at(i))
            return i;
    return -1;
}

static nvmlReturn_t check(bool arguments_valid) {
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    return arguments_valid ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

#define ANSWER_IF(valid, pointer, value)                                                           \
    ((pointer) && users && (valid) ? (*(pointer) = (value), NVML_SUCCESS) : check(false))
#define ANSWER_ABOUT(device, pointer, value) ANSWER_IF(index_of(device) >= 0, pointer, value)

static nvmlReturn_t copy_text(bool valid, char *target, unsigned size, const char *text) {
    if (!users || !valid || !target)
        return check(false);
    return (unsigned)snprintf(target, size, "%s", text) < size ? NVML_SUCCESS
                                                               : NVML_ERROR_INSUFFICIENT_SIZE;
}

static void format_uuid(char text[static NVML_DEVICE_UUID_V2_BUFFER_SIZE], int index) {
    CUuuid uuid = sim_device_uuid(index);
    text += sprintf(text, "GPU");
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)uuid.bytes[i]);
    }
}

nvmlReturn_t nvmlInitWithFlags(unsigned flags) {
    if (!users++ && !sim_is_started())
        sim_settings_read();
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) {
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlInit(void) {
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlShutdown(void) {
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    users--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result) {
    if (result == NVML_SUCCESS)
        return "Success";
    return result == NVML_ERROR_NOT_SUPPORTED ? "Not Supported" : "Error on the simulated GPU";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
    return copy_text(true, version, size, "595.00");
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version) {
    return ANSWER_IF(true, version, SIM_CUDA_VERSION);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
    return ANSWER_IF(true, count, SIM_DEVICE_COUNT);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    return ANSWER_IF(sim_device_at(index), device, (nvmlDevice_t)sim_device_at(index));
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    for (int i = 0; uuid && i < SIM_DEVICE_COUNT; i++) {
        char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
        format_uuid(text, i);
        if (strcmp(text, uuid) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    }
    return users ? NVML_ERROR_NOT_FOUND : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvmlDevice_t *device) {
    const char *after_domain = bus_id ? strchr(bus_id, ':') : NULL;
    for (int i = 0; after_domain && i < SIM_DEVICE_COUNT; i++) {
        char text[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
        sim_device_bus_id(text, sizeof text, i);
        if (strcmp(text + strcspn(text, ":"), after_domain) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    }
    return users ? NVML_ERROR_NOT_FOUND : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) {
    return ANSWER_ABOUT(device, index, index_of(device));
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) {
    return copy_text(index_of(device) >= 0, name, size, SIM_DEVICE_NAME);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size) {
    char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    format_uuid(text, index_of(device));
    return copy_text(index_of(device) >= 0, uuid, size, text);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    uint64_t used = index_of(device) >= 0 ? sim_device_at(index_of(device))->allocated_bytes : 0;
    nvmlMemory_t answer = {
        .total = sim_settings.memory_bytes, .free = sim_settings.memory_bytes - used, .used = used};
    return ANSWER_ABOUT(device, memory, answer);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
    if (users && (sim_settings.no_utilization || !sim_machine()))
        return NVML_ERROR_NOT_SUPPORTED;
    return ANSWER_ABOUT(device, rates, (nvmlUtilization_t){.gpu = sim_usage_percent()});
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
    return ANSWER_ABOUT(device, mhz, CLOCK_MHZ);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
    return ANSWER_ABOUT(device, mhz, CLOCK_MHZ);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *reasons) {
    return ANSWER_ABOUT(device, reasons, nvmlClocksEventReasonNone);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts) {
    return ANSWER_ABOUT(device, milliwatts, MILLIWATTS);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius) {
    return ANSWER_ABOUT(device, celsius, CELSIUS);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_t *processes) {
    return ANSWER_ABOUT(device, count, 0);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                  nvmlProcessInfo_v1_t *processes) {
    return ANSWER_ABOUT(device, count, 0);
}
