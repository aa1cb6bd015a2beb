/* NVML, loaded at run time. Any of these can block for seconds, or for good on a sick driver. */
#pragma once

#include "model/gpu.h"
#include "probe/nvml_abi.h"

struct nvml {
    const char *(*ErrorString)(int status);
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define NV_MEMBER(name, parameters) int(*name) parameters;
    NV_FUNCTIONS(NV_MEMBER)
#undef NV_MEMBER
};

/* An older driver lacks some functions. */
#define NVML_CALL(nvml, name, ...)                                                                 \
    ((nvml)->name ? (nvml)->name(__VA_ARGS__) : NV_FUNCTION_NOT_FOUND)

/* The pids are usually those of the host, even inside a container. */
typedef VEC(struct nv_process) gpu_process_list;

/* Returns a status: NV_LIBRARY_NOT_FOUND if there is no NVML. `driver` is the path of a libcuda,
 * beside which it is looked for first; or empty. */
int nvml_open(struct nvml *nvml, const char *driver);

/* Only after a successful open. The library stays loaded. */
void nvml_close(const struct nvml *nvml);

const char *nvml_status_text(const struct nvml *nvml, int status);

/* "580.65.06"; empty if it cannot be read. */
void nvml_driver_version(const struct nvml *nvml, char version[static GPU_TEXT_BYTES]);

/* In nvidia-smi's order, each card followed by its MIG instances. A card that may not be opened is
 * left out. */
gpu_list nvml_list_gpus(const struct nvml *nvml);

/* As nvidia-smi shows it. */
bool nvml_memory_used(const struct nvml *nvml, const struct gpu *gpu, uint64_t *bytes);

/* Replaces the list with the processes that have a CUDA context there. */
bool nvml_list_processes(const struct nvml *nvml, const struct gpu *gpu,
                         gpu_process_list *processes);
