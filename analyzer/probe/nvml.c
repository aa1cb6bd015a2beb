#include "probe/nvml.h"

#include "util/text.h"

#include <dlfcn.h>

#define LIBRARY "libnvidia-ml.so.1"
#define CARDS_MAX 64U
#define INSTANCES_MAX 64U
#define PROCESSES_MAX 4096U

static void *load_library(const char *driver) {
    AUTO_FREE char *beside = format_text("%.*s" LIBRARY, (int)(base_name(driver) - driver), driver);
    void *library = dlopen(beside, RTLD_LAZY);
    return library ? library : dlopen(LIBRARY, RTLD_LAZY);
}

int nvml_open(struct nvml *nvml, const char *driver) {
    *nvml = (struct nvml){0};
    void *library = load_library(driver);
    if (!library)
        return NV_LIBRARY_NOT_FOUND;
#define RESOLVE(name, parameters) nvml->name = (__typeof__(nvml->name))dlsym(library, "nvml" #name);
    RESOLVE(ErrorString, (int))
    NV_FUNCTIONS(RESOLVE)
#undef RESOLVE
    return nvml->Init_v2 ? nvml->Init_v2() : NV_FUNCTION_NOT_FOUND;
}

void nvml_close(const struct nvml *nvml) {
    if (nvml->Shutdown)
        nvml->Shutdown();
}

const char *nvml_status_text(const struct nvml *nvml, int status) {
    const char *text = nvml->ErrorString ? nvml->ErrorString(status) : NULL;
    return text ? text : status == NV_LIBRARY_NOT_FOUND ? LIBRARY " not found" : "unknown error";
}

/* Texts go into NAME=value lines and to terminals. */
static void settle_text(char text[static GPU_TEXT_BYTES], int status) {
    text[status == NV_SUCCESS ? GPU_TEXT_BYTES - 1 : 0] = '\0';
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

void nvml_driver_version(const struct nvml *nvml, char version[static GPU_TEXT_BYTES]) {
    settle_text(version, NVML_CALL(nvml, SystemGetDriverVersion, version, GPU_TEXT_BYTES));
}

static struct gpu describe(const struct nvml *nvml, void *handle, uint32_t index) {
    struct gpu gpu = {.index = index, .handle = handle};
    settle_text(gpu.name, NVML_CALL(nvml, DeviceGetName, handle, gpu.name, sizeof gpu.name));
    settle_text(gpu.uuid, NVML_CALL(nvml, DeviceGetUUID, handle, gpu.uuid, sizeof gpu.uuid));
    struct nv_memory memory = {0};
    if (NVML_CALL(nvml, DeviceGetMemoryInfo, handle, &memory) == NV_SUCCESS)
        gpu.memory_bytes = memory.total;
    return gpu;
}

static bool is_divided(const struct nvml *nvml, void *card) {
    unsigned mode = 0;
    unsigned pending = 0;
    return NVML_CALL(nvml, DeviceGetMigMode, card, &mode, &pending) == NV_SUCCESS &&
           mode == NV_MIG_ENABLED;
}

static void add_instances(const struct nvml *nvml, const struct gpu *card, gpu_list *gpus) {
    unsigned slots = 0;
    if (NVML_CALL(nvml, DeviceGetMaxMigDeviceCount, card->handle, &slots) != NV_SUCCESS)
        return;
    for (unsigned slot = 0; slot < MIN(slots, INSTANCES_MAX); slot++) {
        void *handle = NULL;
        if (NVML_CALL(nvml, DeviceGetMigDeviceHandleByIndex, card->handle, slot, &handle) !=
            NV_SUCCESS)
            continue;
        struct gpu instance = describe(nvml, handle, card->index);
        instance.is_instance = true;
        instance.instance_index = slot;
        (void)NVML_CALL(nvml, DeviceGetGpuInstanceId, handle, &instance.gpu_instance);
        (void)NVML_CALL(nvml, DeviceGetComputeInstanceId, handle, &instance.compute_instance);
        VEC_PUSH(gpus, instance);
    }
}

gpu_list nvml_list_gpus(const struct nvml *nvml) {
    gpu_list gpus = {0};
    unsigned count = 0;
    if (NVML_CALL(nvml, DeviceGetCount_v2, &count) != NV_SUCCESS)
        return gpus;
    for (unsigned index = 0; index < MIN(count, CARDS_MAX); index++) {
        void *handle = NULL;
        if (NVML_CALL(nvml, DeviceGetHandleByIndex_v2, index, &handle) != NV_SUCCESS)
            continue;
        struct gpu card = describe(nvml, handle, index);
        card.is_divided = is_divided(nvml, handle);
        VEC_PUSH(&gpus, card);
        if (card.is_divided)
            add_instances(nvml, &card, &gpus);
    }
    return gpus;
}

/* The older call counts what the driver reserves for itself. */
bool nvml_memory_used(const struct nvml *nvml, const struct gpu *gpu, uint64_t *bytes) {
    struct nv_memory_v2 newer = {.version = NV_MEMORY_VERSION};
    struct nv_memory older = {0};
    if (NVML_CALL(nvml, DeviceGetMemoryInfo_v2, gpu->handle, &newer) == NV_SUCCESS)
        *bytes = newer.used;
    else if (NVML_CALL(nvml, DeviceGetMemoryInfo, gpu->handle, &older) == NV_SUCCESS)
        *bytes = older.used;
    else
        return false;
    return true;
}

bool nvml_list_processes(const struct nvml *nvml, const struct gpu *gpu,
                         gpu_process_list *processes) {
    processes->count = 0;
    for (unsigned room = 64; room <= PROCESSES_MAX; room *= 4) {
        /* With room to spare, should a driver write longer entries than the header declares. */
        VEC_RESERVE(processes, 2 * (size_t)room);
        unsigned count = room;
        int status = NVML_CALL(nvml, DeviceGetComputeRunningProcesses_v3, gpu->handle, &count,
                               processes->items);
        if (status == NV_SUCCESS)
            processes->count = MIN(count, room);
        if (status != NV_INSUFFICIENT_SIZE)
            return status == NV_SUCCESS;
    }
    return false;
}
