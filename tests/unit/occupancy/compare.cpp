// Prints each launch for which chip_fit and NVIDIA's occupancy calculator disagree, then a count.
#include <cmath>
#include <cstdio>
#include <cuda_occupancy.h>

extern "C" double our_occupancy(int major, int minor, int sm_threads, int sm_shared, int threads,
                                int registers, int shared);

int main() {
    const struct {
        int major, minor, threads, shared_kib;
    } CHIPS[] = {{6, 1, 2048, 96},  {7, 0, 2048, 96},   {7, 5, 1024, 64},
                 {8, 0, 2048, 164}, {8, 6, 1536, 100},  {8, 9, 1536, 100},
                 {9, 0, 2048, 228}, {10, 0, 2048, 228}, {12, 0, 1536, 100}};
    int compared = 0;
    for (auto chip : CHIPS) {
        cudaOccDeviceProp device;
        device.computeMajor = chip.major;
        device.computeMinor = chip.minor;
        device.maxThreadsPerBlock = 1024;
        device.maxThreadsPerMultiprocessor = chip.threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.warpSize = 32;
        device.numSms = 1;
        device.sharedMemPerBlock = 48 << 10;
        device.sharedMemPerMultiprocessor = chip.shared_kib << 10;
        device.reservedSharedMemPerBlock = chip.major >= 8 ? 1024 : 0;
        device.sharedMemPerBlockOptin =
            device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
        for (int threads = 1; threads <= 1024; threads += 31)
            for (int registers = 0; registers < 256; registers += 5)
                for (int shared = 0; shared < 240000; shared += 1 + shared / 5) {
                    cudaOccFuncAttributes kernel;
                    kernel.maxThreadsPerBlock = 1024;
                    kernel.numRegs = registers;
                    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
                    kernel.maxDynamicSharedSizeBytes = shared;
                    cudaOccDeviceState state;
                    cudaOccResult result;
                    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                                threads, shared) ||
                        !result.activeBlocksPerMultiprocessor)
                        continue;
                    double theirs = 1.0 * result.activeBlocksPerMultiprocessor * threads;
                    double ours = our_occupancy(chip.major, chip.minor, chip.threads,
                                                chip.shared_kib << 10, threads, registers, shared);
                    compared++;
                    if (std::fabs(ours * chip.threads - theirs) > 0.01)
                        std::printf("%d.%d: %d threads, %d registers, %d bytes\n", chip.major,
                                    chip.minor, threads, registers, shared);
                }
    }
    std::printf("%d\n", compared);
}
