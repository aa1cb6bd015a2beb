/* Makes calls in bursts, by turns through the dynamic linker, where a tracer sees them, and
 * straight to the library, where none does. Prints the CPU time of each pair of bursts.
 *
 * Usage: hooked_calls PATTERN BURSTS CALLS. hooked_calls.py loads this file as a library. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NESTED_FRAMES = 8, PAUSE_MICROSECONDS = 3000 };

static int sinks[2];
static __typeof__(&write) direct_write;
static __typeof__(&cudaLaunchKernel) direct_launch;

static void check(bool condition) {
    if (!condition)
        abort();
}

void kernel(void) {}

#define WRITE(traced, sink)                                                                        \
    check(((traced) ? write(sink, "x", 1) : direct_write(sink, "x", 1)) == 1)
#define LAUNCH_ARGUMENTS (const void *)kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, NULL

void write_first(bool traced) {
    WRITE(traced, sinks[0]);
}

void write_second(bool traced) {
    WRITE(traced, sinks[1]);
}

void launch(bool traced) {
    check(!(traced ? cudaLaunchKernel(LAUNCH_ARGUMENTS) : direct_launch(LAUNCH_ARGUMENTS)));
}

/* A burst fits in the device's queue. A launch that waited for room would hide the tracer's cost.
 */
void empty_queue(void) {
    check(cudaDeviceSynchronize() == cudaSuccess);
}

void prepare(void) {
    sinks[0] = open("/dev/null", O_WRONLY);
    sinks[1] = open("/dev/null", O_WRONLY);
    direct_write = dlsym(dlopen("libc.so.6", RTLD_NOW), "write");
    direct_launch = dlsym(dlopen("libcudart.so.13", RTLD_NOW), "cudaLaunchKernel");
    check(direct_write && direct_launch);
}

static void one_run(bool traced, long calls) {
    for (long i = 0; i < calls; i++)
        WRITE(traced, sinks[0]);
}

static void two_descriptors(bool traced, long calls) {
    for (long i = 0; i < calls; i++)
        WRITE(traced, sinks[i % 2]);
}

static void two_sites(bool traced, long calls) {
    for (long i = 0; i < calls; i += 2) {
        WRITE(traced, sinks[0]);
        WRITE(traced, sinks[0]);
    }
}

static void launches(bool traced, long calls) {
    for (long i = 0; i < calls; i++)
        launch(traced);
}

typedef void (*pattern)(bool traced, long calls);

static pattern pattern_named(const char *name) {
    return !strcmp(name, "run")           ? one_run
           : !strcmp(name, "descriptors") ? two_descriptors
           : !strcmp(name, "sites")       ? two_sites
                                          : launches;
}

static long cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* A real program's calls are not made from main, and a stack costs by its depth. */
static __attribute__((noinline)) long time_burst(int frames, pattern make, bool traced,
                                                 long calls) {
    volatile long elapsed; /* keeps the recursion from becoming a loop */
    if (frames > 1) {
        elapsed = time_burst(frames - 1, make, traced, calls);
    } else {
        empty_queue();
        long start = cpu_ns();
        make(traced, calls);
        elapsed = cpu_ns() - start;
    }
    return elapsed;
}

int main(int argc, char **argv) {
    check(argc == 4);
    pattern make = pattern_named(argv[1]);
    long bursts = strtol(argv[2], NULL, 10);
    long calls = strtol(argv[3], NULL, 10);
    prepare();
    for (long burst = 0; burst < bursts; burst++) {
        /* Millions of calls a second would outrun any reader. The first burst wakes the core. */
        usleep(PAUSE_MICROSECONDS);
        time_burst(NESTED_FRAMES, make, false, calls);
        long elapsed[2];
        for (long turn = burst; turn < burst + 2; turn++)
            elapsed[turn % 2] = time_burst(NESTED_FRAMES, make, turn % 2, calls);
        printf("%ld %ld\n", elapsed[0], elapsed[1]);
    }
    return 0;
}
