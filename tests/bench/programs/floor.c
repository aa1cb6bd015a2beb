/* The least that a tracer can do, as a preload: two clock reads, and a store into a ring. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { RING_RECORDS = 1 << 15 };

struct record {
    uint64_t start, end, object, result, site;
};

/* Exported, so that the compiler keeps the stores. */
struct record floor_ring[RING_RECORDS];
static uint64_t count;
static __typeof__(&write) real_write;
static __typeof__(&cudaLaunchKernel) real_launch;

__attribute__((constructor)) static void find_functions(void) {
    real_write = dlsym(RTLD_NEXT, "write");
    real_launch = dlsym(RTLD_NEXT, "cudaLaunchKernel");
}

__attribute__((destructor)) static void print_count(void) {
    fprintf(stderr, "%llu\n", (unsigned long long)count);
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#define STORE(start, object, result)                                                               \
    floor_ring[count++ % RING_RECORDS] = (struct record) {                                         \
        start, now(), (uint64_t)(object), (uint64_t)(result),                                      \
            (uint64_t)__builtin_return_address(0)                                                  \
    }

ssize_t write(int fd, const void *from, size_t bytes) {
    uint64_t start = now();
    ssize_t result = real_write(fd, from, bytes);
    STORE(start, fd, result);
    return result;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    uint64_t start = now();
    cudaError_t result = real_launch(kernel, grid, block, arguments, shared_bytes, stream);
    STORE(start, kernel, result);
    return result;
}
