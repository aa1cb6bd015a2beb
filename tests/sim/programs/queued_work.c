/* queued_work KERNEL_US COPY_BYTES COMMAND...: queues kernels and copies in turn, all at once, and
 * stays while a command runs. So what NVML should say does not depend on who gets a core when. */
#include "scenario.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CYCLES = 500 };

int main(int argc, char **argv) {
    CHECK(argc > 3);
    int64_t kernel_ns = strtol(argv[1], NULL, 10) * 1000;
    size_t bytes = strtoul(argv[2], NULL, 10);
    void *host, *device;
    OK(cudaMallocHost(&host, bytes));
    OK(cudaMalloc(&device, bytes));
    for (int i = 0; i < CYCLES; i++) {
        OK(spin(kernel_ns, NULL));
        OK(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, NULL));
    }
    pid_t child;
    int status;
    OK(posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ));
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
