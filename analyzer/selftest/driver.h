/* The little of NVIDIA's driver API that the workloads need, found at run time. After the first
 * failure, every function here does nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A program that links the driver passes through gpuwhy's hooks. One that loads it does not. */
enum route { THROUGH_HOOKS, PAST_HOOKS };

struct test_gpu {
    char name[128];
    int cuda_version; /* the newest that the driver supports: 13020 for 13.2 */
};

/* Makes the first visible GPU current. */
void driver_start(enum route route, struct test_gpu *gpu);

/* What failed, or NULL. */
const char *driver_problem(void);

/* Queues a kernel that ends when the GPU's own clock has advanced by this much. */
void driver_launch(int64_t length_ns);
void driver_wait(void);

/* A mark is a CUDA event: it takes the GPU's time once all that was queued before it is done. */
#define DRIVER_MARKS 4
void driver_mark(int mark);
int64_t driver_between_marks(int earlier, int later);
