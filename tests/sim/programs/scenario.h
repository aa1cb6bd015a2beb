/* A test program is a list of scenarios, of which its one argument picks one. */
#ifndef SIM_SCENARIO_H
#define SIM_SCENARIO_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define OK(call) CHECK((call) == 0)
#define SCENARIO(name)                                                                             \
    if (argc == 2 && strcmp(argv[1], #name) == 0)                                                  \
    return name(), 0

/* Work this long is still running whenever a test looks, however slow the machine is. */
static const int64_t FOREVER_NS = 3600000000000;

/* Exported, so that the simulator names the kernel after it. */
void spin_kernel(void) {}

static inline cudaError_t spin(int64_t nanoseconds, cudaStream_t stream) {
    void *arguments[] = {&nanoseconds};
    dim3 one = {1, 1, 1};
    return cudaLaunchKernel((const void *)spin_kernel, one, one, arguments, 0, stream);
}

#endif
