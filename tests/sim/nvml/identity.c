/* Handles, and what the cards and their MIG instances are. */
#include "nvml/internal.h"

#include <stdio.h>
#include <string.h>

enum { A100_PCI_ID = 0x20B010DE, H100_PCI_ID = 0x233010DE };

static nvmlDevice_t handle_of(int number) {
    return (nvmlDevice_t)&sim_machine()->gpus[number];
}

static nvmlReturn_t not_found(bool arguments_valid) {
    nvmlReturn_t status = monitor_check(arguments_valid);
    return status == NVML_SUCCESS ? NVML_ERROR_NOT_FOUND : status;
}

static nvmlPciInfo_t pci_info(const struct sim_gpu *gpu) {
    nvmlPciInfo_t info = {.bus = (uint8_t)sim_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                          .pciDeviceId = gpu->is_fast ? H100_PCI_ID : A100_PCI_ID};
    snprintf(info.busId, sizeof info.busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, info.bus, 0);
    snprintf(info.busIdLegacy, sizeof info.busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT, 0,
             info.bus, 0);
    return info;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
    return ANSWER_IF(true, count, sim_machine()->card_count);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    return ANSWER_IF(index < (unsigned)sim_machine()->card_count, device, handle_of(index));
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    for (int i = 0; uuid && i < sim_machine()->gpu_count; i++)
        if (strcmp(sim_machine()->gpus[i].uuid_text, uuid) == 0)
            return ANSWER_IF(true, device, handle_of(i));
    return not_found(uuid);
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvmlDevice_t *device) {
    const char *after_domain = bus_id ? strchr(bus_id, ':') : NULL;
    for (int i = 0; after_domain && i < sim_machine()->card_count; i++) {
        nvmlPciInfo_t info = pci_info(&sim_machine()->gpus[i]);
        if (strcasecmp(info.busId + strcspn(info.busId, ":"), after_domain) == 0)
            return ANSWER_IF(true, device, handle_of(i));
    }
    return not_found(after_domain);
}

/* For an instance, its index within the card. */
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) {
    const struct sim_gpu *gpu = monitor_gpu(device);
    return ANSWER_IF(gpu, index,
                     gpu->instance_id ? gpu->instance_id - SIM_FIRST_INSTANCE_ID : gpu->number);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *minor) {
    return ANSWER_ABOUT_CARD(device, minor, monitor_gpu(device)->number);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) {
    const struct sim_gpu *gpu = monitor_gpu(device);
    return monitor_copy_text(name, size, gpu ? gpu->name : NULL);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size) {
    const struct sim_gpu *gpu = monitor_gpu(device);
    return monitor_copy_text(uuid, size, gpu ? gpu->uuid_text : NULL);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *info) {
    return ANSWER_ABOUT_CARD(device, info, pci_info(monitor_gpu(device)));
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
    const struct sim_gpu *gpu = monitor_gpu(device);
    if (!gpu || !minor)
        return monitor_check(false);
    *minor = sim_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return ANSWER_IF(true, major,
                     sim_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending) {
    nvmlReturn_t status = monitor_check_card(device, current && pending);
    if (status == NVML_SUCCESS && current && pending)
        *current = *pending =
            monitor_gpu(device)->instance_count ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return status;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count) {
    return ANSWER_ABOUT_CARD(device, count,
                             monitor_gpu(device)->instance_count ? SIM_MOST_INSTANCES : 0);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t *instance) {
    const struct sim_gpu *card = monitor_gpu(device);
    if (!card || index >= (unsigned)card->instance_count)
        return not_found(card && index < SIM_MOST_INSTANCES);
    return ANSWER_IF(true, instance, handle_of(sim_machine()->card_count + index));
}

nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned *is_instance) {
    return ANSWER_ABOUT(device, is_instance, monitor_gpu(device)->instance_id != 0);
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t instance,
                                                          nvmlDevice_t *card) {
    const struct sim_gpu *gpu = monitor_gpu(instance);
    return ANSWER_IF(gpu && gpu->instance_id, card, handle_of(gpu->card->number));
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t instance, unsigned *id) {
    const struct sim_gpu *gpu = monitor_gpu(instance);
    if (gpu && !gpu->instance_id)
        return NVML_ERROR_NOT_SUPPORTED;
    return ANSWER_IF(gpu, id, gpu->instance_id);
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t instance, unsigned *id) {
    nvmlReturn_t status = nvmlDeviceGetGpuInstanceId(instance, id);
    return ANSWER_AFTER(status, id, 0);
}
