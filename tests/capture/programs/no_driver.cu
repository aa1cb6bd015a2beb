// Prints what each call returns, which without a driver is an error.
#include <cstdio>

__global__ void fill(int *value) {
    *value = 42;
}

int main() {
    int *device = nullptr;
    int value = 0;
    std::printf("malloc %d\n", cudaMalloc(&device, sizeof value));
    fill<<<1, 1>>>(device);
    std::printf("launch %d\n", cudaGetLastError());
    std::printf("copy %d\n", cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    std::printf("sync %d\n", cudaStreamSynchronize(nullptr));
    std::printf("free %d %d\n", cudaFree(device), cudaFreeHost(nullptr));
    std::fprintf(stderr, "value %d\n", value);
    return 3;
}
