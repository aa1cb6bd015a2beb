/* Reads NVML's utilisation, on a thread of its own, since NVML can take seconds to answer. */
#ifndef GPUWHY_COLLECT_GPU_METER_H
#define GPUWHY_COLLECT_GPU_METER_H

#include "store/writer.h"

/* `driver` is the path of the job's libcuda, beside which NVML is looked for first; or empty. */
void gpu_meter_watch(uint32_t device, const char *uuid, const char *driver);

/* Records the readings since the last call. */
void gpu_meter_drain(struct writer *writer);

/* The last drain. */
void gpu_meter_finish(struct writer *writer);

#endif
