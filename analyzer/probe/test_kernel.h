/* Runs a kernel of our own, through NVIDIA's driver API as found at run time. After the first
 * failure, every function here does nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A program that links the driver passes through gpuwhy's hooks. One that loads it does not. */
enum route { THROUGH_HOOKS, PAST_HOOKS };

struct test_gpu {
    char name[128];
    int cuda_version; /* the newest that the driver supports: 13020 for 13.2 */
};

/* Makes the first visible GPU current, and loads the kernel under this name. */
void test_kernel_start(enum route route, const char *name, struct test_gpu *gpu);

/* What failed, or NULL. */
const char *test_kernel_problem(void);

/* Queues a kernel that ends when the GPU's own clock has advanced by this much. */
void test_kernel_launch(int64_t length_ns);
void test_kernel_wait(void);

/* A burst is too short to fill the queue, so no launch in it waits for the GPU. */
#define TEST_BURST_LAUNCHES 200U
/* How long the host takes over a launch. */
int64_t test_kernel_time_launches(size_t bursts);

/* A mark is a CUDA event: it takes the GPU's time once all that was queued before it is done. */
#define TEST_MARKS 4
void test_kernel_mark(int mark);
int64_t test_kernel_between_marks(int earlier, int later);
