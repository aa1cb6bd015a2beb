/* A training loop in C with the fault that its argument names. With BYPASS defined, it finds each
 * CUDA function on the driver's handle, so that no hook sees a call. */
#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXT(name) #name
#ifdef BYPASS
#define FUNCTION(name) ((__typeof__(&name))dlsym(dlopen("libcuda.so.1", RTLD_NOW), TEXT(name)))
#else
#define FUNCTION(name) name
#endif
#define CUDA(name, ...) check(FUNCTION(name)(__VA_ARGS__) == CUDA_SUCCESS, #name)

enum { STEPS = 20, FILE_BYTES = 4 << 20, READS = 160, UPLOAD_BYTES = 300 << 20 };

static char sample[FILE_BYTES];
static sem_t wanted;
static sem_t ready;

static void check(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static void load_batch(void) {
    int fd = open("samples.dat", O_RDONLY);
    for (int i = 0; i < READS; i++)
        check(pread(fd, sample, sizeof sample, 0) == sizeof sample, "pread"); /* loading */
    close(fd);
}

static void *prefetch(void *unused) {
    for (int step = 0; step < STEPS; step++) {
        sem_wait(&wanted);
        load_batch();
        sem_post(&ready);
    }
    return unused;
}

static void write_metrics(int step) {
    for (int i = 0; i < 40000; i++)
        printf("%d %d %g\n", step, i, 1.0 / (i + 1)); /* logging */
}

static void train(const char *fault, CUfunction kernel) {
    size_t upload = strcmp(fault, "transfer") == 0 ? UPLOAD_BYTES : 1 << 16;
    void *batch = calloc(1, upload);
    CUdeviceptr device_batch = 0;
    CUDA(cuMemAlloc, &device_batch, upload);
    int healthy = strcmp(fault, "healthy") == 0;
    int64_t cycles = healthy ? 50000000 : 1000000;
    void *arguments[] = {&cycles};
    for (int step = 0; step < STEPS || strcmp(fault, "endless") == 0; step++) {
        if (strcmp(fault, "loading") == 0)
            load_batch();
        if (strcmp(fault, "prefetch") == 0 && sem_post(&wanted) == 0)
            sem_wait(&ready);
        CUDA(cuMemcpyHtoDAsync, device_batch, batch, upload, NULL); /* transfer */
        CUDA(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
        if (healthy)
            usleep(2000);                /* hidden behind the kernel */
        CUDA(cuStreamSynchronize, NULL); /* innocent */
        if (strcmp(fault, "logging") == 0)
            write_metrics(step);
        if (strcmp(fault, "sleep") == 0 || strcmp(fault, "endless") == 0)
            usleep(30000); /* sleep */
    }
    free(batch);
}

int main(int argc, char **argv) {
    check(argc == 2, "usage");
    FILE *samples = fopen("samples.dat", "w");
    check(samples && fwrite(sample, sizeof sample, 1, samples) && !fclose(samples), "write");
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    const char *name = getenv("KERNEL_NAME");
    CUDA(cuInit, 0);
    CUDA(cuDevicePrimaryCtxRetain, &context, 0);
    CUDA(cuCtxSetCurrent, context);
    CUDA(cuModuleLoadData, &module, "");
    CUDA(cuModuleGetFunction, &kernel, module, name ? name : "spin_kernel");
    pthread_t loader;
    sem_init(&wanted, 0, 0);
    sem_init(&ready, 0, 0);
    if (strcmp(argv[1], "prefetch") == 0)
        pthread_create(&loader, NULL, prefetch, NULL);
    if (strcmp(argv[1], "unused") != 0)
        train(argv[1], kernel);
    return 0;
}
