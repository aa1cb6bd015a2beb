/* NVML's list of a host's cards, as facts. */
#pragma once

#include "model/catalog.h"
#include "model/gpu.h"

/* A UUID without its "GPU-" or "MIG-", which CUDA's own calls do not give. */
#define BARE_UUID_LENGTH 36U

/* NAME=value lines, to be freed. `status` is that of NVML's start. */
char *host_gpus_as_facts(const gpu_list *gpus, int status);

/* Empty if none were recorded. */
gpu_list host_gpus_of(const struct catalog *catalog);

/* -1 if NVML was never asked, or did not answer. */
int host_gpus_status(const struct catalog *catalog);

const char *bare_uuid(const char *uuid);

/* NULL if there is none. `uuid` is bare, and need not end where the UUID does. */
const struct gpu *host_gpus_find(const gpu_list *gpus, const char *uuid);
