/* A loop that runs one kernel in each step on each of some GPUs. Its arguments are NAME=value:
 *   steps     how many
 *   kernels   microseconds for each CUDA ordinal, such as 2000,0,500; 0 for just a context
 *   sleep     microseconds in each step
 *   late      a value that CUDA_VISIBLE_DEVICES gets once CUDA has started
 *   child     a shell command that is run after that
 *   touch     an ordinal that gets one brief kernel before the loop
 *   megabytes held on the first GPU */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GPUS_MAX = 16, BLOCKS = 4096, THREADS = 256 };

struct device {
    CUcontext context;
    CUfunction kernel;
    long kernel_us;
};

static char **arguments;

static const char *option(const char *name, const char *otherwise) {
    for (char **word = arguments; *word; word++)
        if (strncmp(*word, name, strlen(name)) == 0 && (*word)[strlen(name)] == '=')
            return *word + strlen(name) + 1;
    return otherwise;
}

static long number(const char *name, const char *otherwise) {
    return strtol(option(name, otherwise), NULL, 10);
}

static void check(CUresult result) {
    if (result != CUDA_SUCCESS)
        exit(70);
}

static struct device open_gpu(int ordinal, long kernel_us) {
    struct device gpu = {.kernel_us = kernel_us};
    CUmodule module = NULL;
    check(cuDevicePrimaryCtxRetain(&gpu.context, ordinal));
    check(cuCtxSetCurrent(gpu.context));
    check(cuModuleLoadData(&module, ""));
    check(cuModuleGetFunction(&gpu.kernel, module, "spin_kernel"));
    return gpu;
}

static void step(const struct device *gpus, int count) {
    for (int i = 0; i < count; i++) {
        int64_t ns = gpus[i].kernel_us * 1000;
        check(cuCtxSetCurrent(gpus[i].context));
        if (ns)
            check(cuLaunchKernel(gpus[i].kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL,
                                 (void *[]){&ns}, NULL));
    }
    for (int i = 0; i < count; i++) {
        check(cuCtxSetCurrent(gpus[i].context));
        check(cuCtxSynchronize());
    }
}

int main(int argc, char **argv) {
    (void)argc;
    arguments = argv;
    check(cuInit(0));
    if (option("late", NULL))
        setenv("CUDA_VISIBLE_DEVICES", option("late", ""), 1); /* too late */
    if (option("child", NULL) && system(option("child", "")) != 0)
        return 71;
    if (option("touch", NULL))
        step((struct device[]){open_gpu((int)number("touch", "0"), 10)}, 1);
    struct device gpus[GPUS_MAX];
    int count = 0;
    for (char *rest = (char *)option("kernels", "2000"); *rest && count < GPUS_MAX; count++) {
        gpus[count] = open_gpu(count, strtol(rest, &rest, 10));
        rest += *rest == ',';
        CUdeviceptr memory = 0;
        if (count == 0 && option("megabytes", NULL))
            check(cuMemAlloc(&memory, (size_t)number("megabytes", "0") << 20));
    }
    printf("%d\n", getpid());
    fflush(stdout);
    for (long left = number("steps", "20"); left > 0; left--) {
        step(gpus, count);
        if (option("sleep", NULL))
            usleep((useconds_t)number("sleep", "0"));
    }
    return 0;
}
