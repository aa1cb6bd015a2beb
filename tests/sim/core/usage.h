/* What each process of one scripts/with-sim does with the GPUs, shared for NVML to report. */
#ifndef SIM_USAGE_H
#define SIM_USAGE_H

#include "core/work.h"

enum { SIM_SPAN_COUNT = 1 << 18, SIM_MACHINE_NAME_SIZE = 96 };

/* Percentages of the GPU while a kernel runs. */
struct sim_fill {
    uint8_t multiprocessors, occupancy, tensor_cores;
};

struct sim_span {
    _Atomic uint64_t start_ns, end_ns;
    uint8_t gpu_number;
    struct sim_fill fill;
};

struct sim_history {
    char machine[SIM_MACHINE_NAME_SIZE];
    _Atomic uint64_t memory_bytes[SIM_MOST_GPUS]; /* Zero where it has no context. */
    _Atomic uint64_t added;
    struct sim_span spans[SIM_SPAN_COUNT];
};

void sim_usage_start(void);
void sim_usage_note_memory(const struct sim_device *device);
/* For operations that run back to back. One thread at a time. */
void sim_usage_add(const struct sim_work *works, size_t count);
/* For a kernel that has started and has no end yet. The span may be NULL. */
struct sim_span *sim_usage_open(const struct sim_work *work);
void sim_usage_close(struct sim_span *span, const struct sim_work *work);

#endif
