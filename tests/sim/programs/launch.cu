// What nvcc makes of <<<>>>, and of a __device__ variable.
__device__ int counter;

__global__ void spin_kernel(int cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        counter++;
}

int main() {
    int zero = 0;
    cudaMemcpyToSymbol(counter, &zero, sizeof zero);
    spin_kernel<<<2, 32>>>(54321);
    return cudaDeviceSynchronize() || cudaGetLastError();
}
