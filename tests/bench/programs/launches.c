/* launches COUNT PER_SECOND: a training loop of short, varied kernels. A rate of 0 is unpaced. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KERNELS = 24, STEP_LAUNCHES = 500, BATCH_BYTES = 32 << 10 };

static CUfunction kernels[KERNELS];
static double launch_period;
static double due;

static void check(CUresult result) {
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "CUDA error %d\n", result);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void launch(int index) {
    due += launch_period;
    while (launch_period > 0 && now() < due)
        continue;
    unsigned blocks = 1U + (unsigned)(index * 37 % 900);
    check(cuLaunchKernel(kernels[index * 7 % KERNELS], blocks, 1, 1, 128U << index % 3, 1, 1, 0,
                         NULL, NULL, NULL));
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    long steps = strtol(argv[1], NULL, 10) / STEP_LAUNCHES;
    double rate = strtod(argv[2], NULL);
    launch_period = rate > 0 ? 1 / rate : 0;
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUdeviceptr batch = 0;
    static char samples[BATCH_BYTES];
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, ""));
    check(cuMemAlloc(&batch, sizeof samples));
    for (int i = 0; i < KERNELS; i++) {
        char name[32];
        snprintf(name, sizeof name, "layer_%d", i);
        check(cuModuleGetFunction(&kernels[i], module, name));
    }
    double start = due = now();
    for (long step = 0; step < steps; step++) {
        check(cuMemcpyHtoDAsync(batch, samples, sizeof samples, NULL));
        for (int i = 0; i < STEP_LAUNCHES / 2; i++)
            launch(i);
        for (int i = STEP_LAUNCHES - 1; i >= STEP_LAUNCHES / 2; i--)
            launch(i);
        check(cuStreamSynchronize(NULL));
    }
    printf("%f\n", (double)(steps * STEP_LAUNCHES) / (now() - start));
    return 0;
}
