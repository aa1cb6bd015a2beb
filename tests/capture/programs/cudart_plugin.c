/* A library that links its own runtime, as a Python extension does. */
#include <cuda_runtime_api.h>
#include <stdio.h>

/* Each runtime keeps its own last error, and the function that reads it is not hooked. So the two
 * numbers agree only if the hook called this library's runtime. */
void fail_and_ask(void) {
    cudaGetLastError();
    int returned = cudaMalloc(NULL, 1);
    printf("%d %d\n", returned, cudaGetLastError());
    fflush(stdout);
}
