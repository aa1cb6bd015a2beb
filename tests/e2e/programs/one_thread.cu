// The beginner's mistake: a whole array scaled by one thread. With an argument, by a full grid.
// The simulated GPU runs no code, and goes by the kernel's name and first argument for its length.
__global__ void scale_spin_kernel(int cycles, float *values, int count) {
    for (long long start = clock64(); clock64() - start < cycles;)
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
            values[i] *= 2;
}

int main(int argc, char **) {
    const int cycles = 20000000;
    const int count = 1 << 16;
    float *values = nullptr;
    cudaMalloc(&values, count * sizeof *values);
    for (int step = 0; step < 12; step++) {
        if (argc == 1)
            scale_spin_kernel<<<1, 1>>>(cycles, values, count); /* serial */
        else
            scale_spin_kernel<<<4096, 256>>>(cycles, values, count);
    }
    return cudaDeviceSynchronize() || cudaGetLastError();
}
