/* Scenarios for several devices: what CUDA, CUPTI and NVML each say about them. */
#include "scenario.h"

#include <cupti_activity.h>
#include <nvml.h>
#include <unistd.h>

enum { MOST = 8, MIB = 1 << 20, TWO_PERIODS_US = 340000 };

static void print_uuid_start(const CUuuid *uuid) {
    for (int i = 0; i < 4; i++)
        printf("%02x", (unsigned char)uuid->bytes[i]);
}

static void visible(void) {
    int count = 0;
    printf("%d", cudaGetDeviceCount(&count));
    OK(setenv("CUDA_VISIBLE_DEVICES", "", 1));
    for (int i = 0; i < count; i++) {
        struct cudaDeviceProp properties;
        OK(cudaGetDeviceProperties(&properties, i));
        printf(" ");
        print_uuid_start(&properties.uuid);
    }
}

static void versions(void) {
    int count, cuda_version, nvml_version;
    char driver[NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE];
    OK(cudaDriverGetVersion(&cuda_version));
    OK(nvmlInit());
    OK(nvmlSystemGetCudaDriverVersion(&nvml_version));
    OK(nvmlSystemGetDriverVersion(driver, sizeof driver));
    CHECK(cuda_version == nvml_version);
    OK(cuInit(0));
    printf("%d %d %s", cudaGetDeviceCount(&count), cuda_version, driver);
}

static void lend(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *buffer = malloc(*size = MIB);
    *record_limit = 0;
}

static void print_record(const CUpti_Activity *record) {
    const CUpti_ActivityDevice5 *device = (const void *)record;
    const CUpti_ActivityKernel10 *kernel = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *copy = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        CUuuid uuid = device->isMigEnabled ? device->migUuid : device->uuid;
        printf("device %u visible=%d sms=%u warps=%u ", device->id, device->isCudaVisible,
               device->numMultiprocessors, device->maxWarpsPerMultiprocessor);
        print_uuid_start(&uuid);
        printf("\n");
    } else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        printf("kernel %u %dx%d registers=%u shared=%d+%d\n", kernel->deviceId, kernel->gridX,
               kernel->blockX, kernel->registersPerThread, kernel->staticSharedMemory,
               kernel->dynamicSharedMemory);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        printf("peer %u to %u\n", copy->srcDeviceId, copy->dstDeviceId);
    }
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                      size_t used) {
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        print_record(record);
    free(buffer);
}

static void launch(const char *name, unsigned blocks, unsigned shared_bytes, int64_t nanoseconds) {
    CUmodule module;
    CUfunction kernel;
    void *arguments[] = {&nanoseconds};
    OK(cuModuleLoadData(&module, ""));
    OK(cuModuleGetFunction(&kernel, module, name));
    OK(cuLaunchKernel(kernel, blocks, 1, 1, 256, 1, 1, shared_bytes, NULL, arguments, NULL));
}

static void traced(void) {
    void *first, *second;
    OK(cuptiActivityRegisterCallbacks(lend, take_back));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    OK(cudaMalloc(&first, 64));
    OK(cudaSetDevice(1));
    OK(cudaMalloc(&second, 64));
    OK(cudaMemcpyPeer(second, 1, first, 0, 64));
    launch("tile_regs96_smem4096", 7, 512, 0);
    OK(cudaDeviceSynchronize());
    OK(cuptiActivityFlushAll(0));
}

static void own_queues(void) {
    OK(spin(FOREVER_NS, NULL));
    OK(cudaSetDevice(1));
    OK(spin(1000, NULL));
    OK(cudaDeviceSynchronize());
    CHECK(cudaSetDevice(2) == cudaErrorInvalidDevice);
    OK(cudaDeviceEnablePeerAccess(0, 0));
    CHECK(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
    OK(cudaSetDevice(0));
    CHECK(cudaStreamQuery(NULL) == cudaErrorNotReady);
}

static void print_processes(nvmlDevice_t card) {
    nvmlProcessInfo_t processes[MOST];
    nvmlProcessUtilizationSample_t samples[MOST];
    unsigned count = MOST, sample_count = MOST;
    OK(nvmlDeviceGetComputeRunningProcesses(card, &count, processes));
    if (nvmlDeviceGetProcessUtilization(card, samples, &sample_count, 0) != NVML_SUCCESS)
        sample_count = 0;
    printf("\"processes\": [");
    for (unsigned i = 0; i < count; i++) {
        unsigned percent = 0;
        for (unsigned j = 0; j < sample_count; j++)
            percent += samples[j].pid == processes[i].pid ? samples[j].smUtil : 0;
        printf("%s[\"%s\", %llu, %u]", i ? ", " : "",
               processes[i].pid == (unsigned)getpid() ? "self" : "other",
               processes[i].usedGpuMemory / MIB, percent);
    }
    printf("], ");
}

static void print_counters(nvmlDevice_t card) {
    static nvmlGpmMetricsGet_t request = {
        .version = NVML_GPM_METRICS_GET_VERSION,
        .numMetrics = 2,
        .metrics = {{.metricId = NVML_GPM_METRIC_SM_UTIL},
                    {.metricId = NVML_GPM_METRIC_SM_OCCUPANCY}},
    };
    OK(nvmlGpmSampleAlloc(&request.sample1));
    OK(nvmlGpmSampleAlloc(&request.sample2));
    nvmlReturn_t status = nvmlGpmSampleGet(card, request.sample1);
    if (status != NVML_SUCCESS) {
        printf("\"gpm\": \"%s\", ", nvmlErrorString(status));
        return;
    }
    usleep(TWO_PERIODS_US / 2);
    OK(nvmlGpmSampleGet(card, request.sample2));
    OK(nvmlGpmMetricsGet(&request));
    printf("\"gpm\": [%.0f, %.0f], ", request.metrics[0].value, request.metrics[1].value);
}

static void print_instances(nvmlDevice_t card) {
    nvmlDevice_t instance, found;
    char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    printf("\"instances\": [");
    for (int i = 0; nvmlDeviceGetMigDeviceHandleByIndex(card, i, &instance) == NVML_SUCCESS; i++) {
        nvmlMemory_t memory;
        OK(nvmlDeviceGetUUID(instance, uuid, sizeof uuid));
        OK(nvmlDeviceGetHandleByUUID(uuid, &found));
        OK(nvmlDeviceGetMemoryInfo(found, &memory));
        OK(nvmlDeviceGetDeviceHandleFromMigDeviceHandle(found, &found));
        CHECK(found == card);
        printf("%s[\"%.12s\", %llu]", i ? ", " : "", uuid, memory.used / MIB);
    }
    printf("], ");
}

/* Fills half of cuda:0's multiprocessors, then prints a line of JSON for each card. */
static void monitored(void) {
    void *memory;
    unsigned count;
    OK(cudaMalloc(&memory, (size_t)100 * MIB));
    launch("spin_kernel", 54, 0, FOREVER_NS);
    usleep(TWO_PERIODS_US);
    OK(nvmlInit());
    OK(nvmlDeviceGetCount(&count));
    for (unsigned i = 0; i < count; i++) {
        nvmlDevice_t card;
        nvmlUtilization_t rates;
        unsigned long long reasons;
        unsigned milliwatts, mhz;
        OK(nvmlDeviceGetHandleByIndex(i, &card));
        OK(nvmlDeviceGetCurrentClocksEventReasons(card, &reasons));
        OK(nvmlDeviceGetPowerUsage(card, &milliwatts));
        OK(nvmlDeviceGetClockInfo(card, NVML_CLOCK_SM, &mhz));
        printf("{");
        print_processes(card);
        print_counters(card);
        print_instances(card);
        if (nvmlDeviceGetUtilizationRates(card, &rates) == NVML_SUCCESS)
            printf("\"busy\": %u, ", rates.gpu);
        printf("\"reasons\": %llu, \"watts\": %u, \"mhz\": %u}\n", reasons, milliwatts / 1000, mhz);
    }
}

int main(int argc, char **argv) {
    SCENARIO(visible);
    SCENARIO(versions);
    SCENARIO(traced);
    SCENARIO(own_queues);
    SCENARIO(monitored);
    return 2;
}
