/* Launches as fast as it can, in steps that end with a sync, for so many seconds. It stalls once,
 * for as long as its third argument says, and prints its steps and the time that they took. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define LAUNCHES 200

static void check(CUresult result) {
    if (result != CUDA_SUCCESS)
        exit(70);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    double length = strtod(argv[1], NULL);
    long kernel_ns = strtol(argv[2], NULL, 10) * 1000;
    long stall_ms = strtol(argv[3], NULL, 10);
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, ""));
    check(cuModuleGetFunction(&kernel, module, "spin_kernel"));
    long steps = 0;
    double start = now();
    for (; now() - start < length; steps++) {
        for (int i = 0; i < LAUNCHES; i++)
            check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&kernel_ns}, NULL));
        check(cuStreamSynchronize(NULL));
        if (stall_ms && now() - start > length * 0.7) {
            usleep((useconds_t)stall_ms * 1000); /* stall */
            stall_ms = 0;
        }
    }
    printf("%ld %.9f\n", steps, now() - start);
    return 0;
}
