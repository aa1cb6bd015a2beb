/* The lives that a CUDA process can lead. Each runs three kernels, unless it says otherwise. */
#include "check.h"

#include <cuda_runtime_api.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

void spin_kernel(void) {}

static void work(void) {
    int64_t nanoseconds = 1000;
    void *arguments[] = {&nanoseconds};
    dim3 one = {1, 1, 1};
    for (int i = 0; i < 3; i++)
        CHECK(!cudaLaunchKernel((void *)spin_kernel, one, one, arguments, 0, NULL)); /* launch */
    CHECK(!cudaDeviceSynchronize());
}

static void plain(void) {
    CHECK(!cudaFree(NULL));
    work();
}

static void immediate_exit(void) {
    plain();
    _exit(0);
}

static void expect_success(pid_t child) {
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void fork_before_cuda(void) {
    pid_t child = fork();
    if (child == 0)
        immediate_exit();
    expect_success(child);
}

/* The children run the parent's exit handlers, or skip them; neither may reach CUPTI. */
static void fork_after_cuda(void) {
    CHECK(!cudaFree(NULL));
    for (int orderly = 0; orderly < 2; orderly++) {
        pid_t child = fork();
        if (child == 0) {
            CHECK(cudaDeviceSynchronize() == cudaErrorInitializationError);
            (orderly ? exit : _exit)(0);
        }
        expect_success(child);
    }
    work();
}

/* Stays until its input ends, so that its siblings overlap with it. */
static void rank(void) {
    plain();
    puts("ready");
    fflush(stdout);
    CHECK(getchar() == EOF);
}

int main(int argc, char **argv) {
    SCENARIO(plain);
    SCENARIO(immediate_exit);
    SCENARIO(fork_before_cuda);
    SCENARIO(fork_after_cuda);
    SCENARIO(rank);
    return 2;
}
