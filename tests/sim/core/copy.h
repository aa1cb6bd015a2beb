/* Copies and memsets: their direction, their length and whether the caller has to wait. */
#ifndef SIM_COPY_H
#define SIM_COPY_H

#include "core/work.h"

enum sim_blocking { SIM_SYNC, SIM_ASYNC };

static inline struct sim_region sim_span(void *target, const void *source, size_t bytes) {
    return (struct sim_region){target, source, bytes, 1, bytes, bytes};
}

/* The direction follows from the addresses, as it does with unified addressing. */
CUresult sim_copy(const struct sim_call *call, struct sim_region region, CUstream stream,
                  enum sim_blocking blocking);
/* For __device__ variables, whose host shadows serve as their storage. */
CUresult sim_copy_symbol(const struct sim_call *call, struct sim_region region,
                         enum sim_work_kind direction, CUstream stream, enum sim_blocking blocking);
CUresult sim_memset(const struct sim_call *call, struct sim_region region, uint32_t pattern,
                    CUstream stream);

static inline uint32_t sim_byte_pattern(int value) {
    return (value & 0xffU) * 0x01010101U;
}

#endif
