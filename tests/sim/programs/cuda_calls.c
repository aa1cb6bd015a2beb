/* Scenarios for the runtime, the driver and NVML. */
#include "scenario.h"

#include <dlfcn.h>
#include <nvml.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGE = 100 * 1000 * 1000 };

static void each_operation(void) {
    char *device, text[16] = "there and back", back[16] = "";
    OK(cudaMalloc((void **)&device, 32));
    OK(cudaMemset(device, 0, 32));
    OK(cudaMemcpy(device, text, 16, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(device + 16, device, 16, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(back, device + 16, 16, cudaMemcpyDeviceToHost));
    CHECK(strcmp(back, text) == 0);
    OK(spin(123456, NULL));
    CHECK(cudaMemcpy(device + 17, text, 16, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    CHECK(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaGetLastError());
    OK(cudaFree(device));
}

static void scalars(void) {
    int *device, value = 42;
    OK(cudaMalloc((void **)&device, sizeof value));
    OK(cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice));
    value = -1;
    OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    CHECK(value == 42);
    OK(spin(1, NULL));
    OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    CHECK(value == 0);
}

static void blocking_copies(void) {
    static char pageable[LARGE];
    void *device, *pinned;
    OK(cudaMalloc(&device, LARGE));
    OK(cudaMallocHost(&pinned, LARGE));
    OK(cudaMemcpyAsync(device, pageable, LARGE, cudaMemcpyHostToDevice, NULL));
    OK(cudaStreamQuery(NULL));
    OK(cudaMemcpy(device, pinned, LARGE, cudaMemcpyHostToDevice));
    OK(cudaStreamQuery(NULL));
    OK(cudaMemcpyAsync(pageable, device, LARGE, cudaMemcpyDeviceToHost, NULL));
    OK(cudaStreamQuery(NULL));
    /* None of the rest may wait, or the test times out. */
    OK(spin(FOREVER_NS, NULL));
    OK(cudaMemcpyAsync(device, pinned, LARGE, cudaMemcpyHostToDevice, NULL));
    OK(cudaMemcpyAsync(pinned, device, LARGE, cudaMemcpyDeviceToHost, NULL));
    OK(cudaMemcpyAsync(device, pageable, 1024, cudaMemcpyHostToDevice, NULL));
    OK(cudaMemcpy(device, (char *)device + 64, 64, cudaMemcpyDeviceToDevice));
}

static void stream_order(void) {
    cudaStream_t blocking, independent;
    cudaEvent_t event;
    OK(cudaStreamCreate(&blocking));
    OK(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));
    OK(spin(FOREVER_NS, blocking));
    CHECK(cudaStreamQuery(NULL) == cudaErrorNotReady);
    OK(cudaStreamQuery(cudaStreamPerThread));
    OK(spin(1000, independent));
    OK(cudaStreamSynchronize(independent));
    OK(cudaEventRecord(event, blocking));
    OK(cudaStreamWaitEvent(independent, event, 0));
    CHECK(cudaStreamQuery(independent) == cudaErrorNotReady);
}

static void full_queue(void) {
    cudaEvent_t first_done;
    OK(cudaEventCreate(&first_done));
    OK(spin(200000000, NULL));
    OK(cudaEventRecord(first_done, NULL));
    for (int i = 0; i < 1025; i++)
        OK(spin(FOREVER_NS, NULL));
    OK(cudaEventQuery(first_done));
}

static void graph(void) {
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(spin(1000, stream));
    OK(spin(2000, stream));
    CHECK(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
    OK(cudaStreamEndCapture(stream, &captured));
    OK(cudaGraphInstantiate(&executable, captured, 0));
    OK(cudaGraphDestroy(captured));
    OK(cudaGraphLaunch(executable, stream));
    OK(cuGraphLaunch(executable, stream));
}

static void driver(void) {
    CUcontext context;
    CUdeviceptr memory;
    CUmodule module;
    CUfunction kernel;
    void *found;
    CHECK(cuMemAlloc(&memory, 64) == CUDA_ERROR_NOT_INITIALIZED);
    OK(cuInit(0));
    CHECK(cuMemAlloc(&memory, 64) == CUDA_ERROR_INVALID_CONTEXT);
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuMemAlloc(&memory, 64));
    uint32_t words[16];
    OK(cuMemsetD32(memory, 0x01020304, 16));
    OK(cuMemcpyDtoH(words, memory, sizeof words));
    CHECK(words[15] == 0x01020304);
    OK(cuModuleLoadData(&module, "never read"));
    OK(cuModuleGetFunction(&kernel, module, "saxpy"));
    OK(cuGetProcAddress("cuLaunchKernel", &found, 13000, 0, NULL));
    OK(((__typeof__(&cuLaunchKernel))found)(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    OK(cuCtxSynchronize());
    OK(cuGetProcAddress("cuMemAlloc", &found, 13000, 0, NULL));
    CHECK(found == dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2"));
}

static void forked_child(void) {
    int status;
    OK(spin(1000, NULL));
    if (fork() == 0) {
        CHECK(cuInit(0) == 3 && spin(1000, NULL) == 3);
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void hidden_device(void) {
    int count;
    CHECK(cudaGetDeviceCount(&count) == cudaErrorNoDevice);
}

static void unsimulated(void) {
    CHECK(cudaIpcCloseMemHandle(NULL) == cudaErrorNotSupported);
}

static void identity(void) {
    struct cudaDeviceProp properties;
    nvmlDevice_t by_index, by_uuid;
    char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    OK(cudaGetDeviceProperties(&properties, 0));
    CHECK(strncmp(properties.name, "Simulated ", 10) == 0);
    OK(nvmlInit());
    OK(nvmlDeviceGetHandleByIndex(0, &by_index));
    OK(nvmlDeviceGetUUID(by_index, text, sizeof text));
    CHECK(strlen(text) == 40 &&
          strtoul(text + 4, NULL, 16) >> 24 == (size_t)*properties.uuid.bytes);
    OK(nvmlDeviceGetHandleByUUID(text, &by_uuid));
    CHECK(by_uuid == by_index);
}

static void driver_identity(void) {
    struct cudaDeviceProp properties;
    CUdevice device = -1;
    char name[sizeof properties.name];
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(spin(1000, NULL));
    OK(cuCtxGetDevice(&device));
    OK(cuDeviceGetName(name, sizeof name, device));
    CHECK(device == 0 && strcmp(name, properties.name) == 0);
    for (int old = 0; old < 2; old++) {
        CUuuid uuid = {0};
        void *function = dlsym(RTLD_DEFAULT, old ? "cuDeviceGetUuid" : "cuDeviceGetUuid_v2");
        OK(((__typeof__(&cuDeviceGetUuid))function)(&uuid, device));
        CHECK(memcmp(&uuid, &properties.uuid, sizeof uuid) == 0);
    }
}

int main(int argc, char **argv) {
    SCENARIO(each_operation);
    SCENARIO(scalars);
    SCENARIO(blocking_copies);
    SCENARIO(stream_order);
    SCENARIO(full_queue);
    SCENARIO(graph);
    SCENARIO(driver);
    SCENARIO(forked_child);
    SCENARIO(hidden_device);
    SCENARIO(unsimulated);
    SCENARIO(identity);
    SCENARIO(driver_identity);
    return 2;
}
