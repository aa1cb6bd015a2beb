/* shapes BLOCKS THREADS SHARED_BYTES STREAMS STEPS: queues one 20 ms kernel a step on each stream.
 */
#include <cuda.h>
#include <stdlib.h>

enum { STREAMS_MAX = 16 };

static void check(CUresult result) {
    if (result != CUDA_SUCCESS)
        exit(70);
}

int main(int argc, char **argv) {
    unsigned numbers[5];
    for (int i = 0; i < 5; i++)
        numbers[i] = i + 1 < argc ? (unsigned)strtoul(argv[i + 1], NULL, 10) : 0;
    unsigned blocks = numbers[0];
    unsigned threads = numbers[1];
    unsigned shared = numbers[2];
    unsigned stream_count = numbers[3];
    if (!stream_count || stream_count > STREAMS_MAX)
        return 2;
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUstream streams[STREAMS_MAX];
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, ""));
    check(cuModuleGetFunction(&kernel, module, "_ZN3ops11spin_kernelEl"));
    for (unsigned i = 0; i < stream_count; i++)
        check(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    int64_t ns = 20000000;
    void *args[] = {&ns};
    for (unsigned i = 0; i < numbers[4] * stream_count; i++) {
        CUstream on = streams[i % stream_count];
        check(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, shared, on, args, NULL)); /* go */
    }
    check(cuCtxSynchronize());
    return 0;
}
