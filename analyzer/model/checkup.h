/* What `gpuwhy doctor` found. Unknown texts are empty, and unknown numbers -1. */
#pragma once

#include "format.h"
#include "model/survey.h"
#include "util/vec.h"

#define CHECKUP_PROCESSES_MAX 16U

struct gpu_user {
    long long pid;
    long long memory_bytes;
    const char *name;
};

struct listed_gpu {
    long long index; /* nvidia-smi's */
    long long ordinal;
    const char *name;
    const char *uuid;
    bool is_divided;
    long long memory_bytes;
    long long used_bytes;
    long long process_count;
    VEC(struct gpu_user) processes; /* the first few */
};

/* The recording of a short job that only starts the driver. */
struct capture_trial {
    const char *problem; /* why there is none */
    bool is_recorded;
    enum python_support python;
    bool is_sampling_denied;
    enum device_tracing tracing;
    long long tracing_error;
    const char *cupti;
    uint32_t cupti_version; /* 0 if it is not known */
};

struct checkup {
    struct survey survey;
    const char *python_command;
    const char *python_path;
    const char *python_version;
    const char *driver_release;
    const char *nvml_problem;
    const char *nvml_outcome; /* "hung" or "crashed" */
    const char *bad_entry;    /* that ends CUDA_VISIBLE_DEVICES early, in quotes */
    bool order_is_guess;
    VEC(struct listed_gpu) gpus;
    const char *nvcc_path;
    const char *nvcc_version;
    long long allowed_cores;
    long long online_cores;
    long long quota_millicores; /* 0 for none */
    long long shm_bytes;
    long long shm_free_bytes;
    struct capture_trial trial;
};

void checkup_read(struct checkup *checkup, const char *facts);
void checkup_free(struct checkup *checkup);
