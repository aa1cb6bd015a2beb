/* Hooked calls, each straight after and before a call that only CUPTI sees. */
#include "check.h"

#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <unistd.h>

void kernel(void) {}

int main(int argc, char **argv) {
    const dim3 one = {1, 1, 1};
    int sink = open("/dev/null", O_RDONLY);
    cudaStream_t stream;
    CHECK(argc == 2);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        CHECK(!cudaStreamCreate(&stream));
        CHECK(!cudaLaunchKernel((const void *)kernel, one, one, NULL, 0, NULL)); /* launch */
        CHECK(!cudaStreamDestroy(stream));
        fsync(sink);
    }
    return cudaDeviceSynchronize();
}
