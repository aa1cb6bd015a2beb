/* A small stand-in for a training job, with one fault: it logs far too much while the GPU has
 * nothing to do. It needs only a driver, which it loads by itself as many frameworks do, so none of
 * its CUDA calls passes through gpuwhy's hooks. Exits with 77 if there is no GPU. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 40, BATCH_BYTES = 8 << 20, METRICS = 20000, NO_GPU = 77 };

/* Spins for as many clock cycles as its argument says. */
static const char KERNEL[] = ".version 6.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry spin_kernel(.param .u64 cycles) {\n"
                             "    .reg .u64 length, start, spent;\n"
                             "    .reg .pred more;\n"
                             "    ld.param.u64 length, [cycles];\n"
                             "    mov.u64 start, %clock64;\n"
                             "again:\n"
                             "    mov.u64 spent, %clock64;\n"
                             "    sub.u64 spent, spent, start;\n"
                             "    setp.lt.u64 more, spent, length;\n"
                             "    @more bra again;\n"
                             "    ret;\n"
                             "}\n";

static int (*cuInit)(unsigned flags);
static int (*cuDevicePrimaryCtxRetain)(void **context, int device);
static int (*cuCtxSetCurrent)(void *context);
static int (*cuModuleLoadData)(void **module, const void *image);
static int (*cuModuleGetFunction)(void **function, void *module, const char *name);
static int (*cuMemAlloc_v2)(uint64_t *address, size_t bytes);
static int (*cuMemcpyHtoD_v2)(uint64_t to, const void *from, size_t bytes);
static int (*cuLaunchKernel)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned,
                             unsigned, unsigned shared, void *stream, void **arguments, void **);
static int (*cuCtxSynchronize)(void);

#define LOAD(name) (name = (__typeof__(name))dlsym(driver, #name))
#define CHECK(call) check(call, #call)

static int start_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver && LOAD(cuInit) && LOAD(cuDevicePrimaryCtxRetain) && LOAD(cuCtxSetCurrent) &&
           LOAD(cuModuleLoadData) && LOAD(cuModuleGetFunction) && LOAD(cuMemAlloc_v2) &&
           LOAD(cuMemcpyHtoD_v2) && LOAD(cuLaunchKernel) && LOAD(cuCtxSynchronize) &&
           cuInit(0) == 0;
}

static void check(int error, const char *call) {
    if (error) {
        fprintf(stderr, "demo: %s failed with error %d\n", call, error);
        exit(1);
    }
}

static void log_metrics(FILE *log, int step) {
    for (int metric = 0; metric < METRICS; metric++)
        fprintf(log, "step %d metric %d = %g\n", step, metric, 1.0 / (metric + 1)); /* planted */
}

static void train(void *kernel, FILE *log) {
    static char batch[BATCH_BYTES];
    uint64_t device_batch = 0;
    uint64_t cycles = 4000000;
    CHECK(cuMemAlloc_v2(&device_batch, sizeof batch));
    for (int step = 0; step < STEPS; step++) {
        CHECK(cuMemcpyHtoD_v2(device_batch, batch, sizeof batch));
        CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&cycles}, NULL));
        CHECK(cuCtxSynchronize());
        log_metrics(log, step);
    }
}

/* With any argument, it only checks that there is a GPU. */
int main(int argc, char **argv) {
    (void)argv;
    if (!start_driver()) {
        fputs("demo: no GPU\n", stderr);
        return NO_GPU;
    }
    if (argc > 1)
        return 0;
    void *context = NULL;
    void *module = NULL;
    void *kernel = NULL;
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, KERNEL));
    CHECK(cuModuleGetFunction(&kernel, module, "spin_kernel"));
    FILE *log = tmpfile();
    CHECK(!log);
    setvbuf(log, NULL, _IOLBF, 0);
    train(kernel, log);
    return fclose(log) != 0;
}
