/* Asks NVML as the collector does: through dlopen, with no stand-in preloaded and without CUDA.
 * Prints the status, and the percentage for a period that began after this program did. */
#include <dlfcn.h>
#include <nvml.h>
#include <stdio.h>
#include <unistd.h>

#define NVML(name) ((__typeof__(&(name)))dlsym(library, #name))

enum { TWO_PERIODS_US = 340000 };

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    nvmlDevice_t device;
    if (!library || NVML(nvmlInit_v2)() || NVML(nvmlDeviceGetHandleByIndex_v2)(0, &device))
        return 1;
    usleep(TWO_PERIODS_US);
    nvmlUtilization_t rates = {0};
    nvmlReturn_t status = NVML(nvmlDeviceGetUtilizationRates)(device, &rates);
    printf("%d %u\n", status, rates.gpu);
    return 0;
}
