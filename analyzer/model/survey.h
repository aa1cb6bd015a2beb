/* What the checks found of a machine and of the software on it. Unknown texts are empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SURVEY_BUILDS_MAX 5U
/* In place of a framework's module. */
#define SURVEY_PROGRAM "program"

/* The runtime and the driver agree on these. */
enum {
    CUDA_NOT_INITIALIZED = 3,
    CUDA_STUB_LIBRARY = 34,
    CUDA_INSUFFICIENT_DRIVER = 35,
    CUDA_NO_DEVICE = 100,
    CUDA_SYSTEM_NOT_READY = 802,
    CUDA_DRIVER_MISMATCH = 803,
    CUDA_COMPAT_NOT_SUPPORTED = 804,
};

enum driver_state {
    DRIVER_UNCHECKED,
    DRIVER_ABSENT,
    DRIVER_UNLOADABLE,
    DRIVER_STUB,
    DRIVER_FAILED,
    DRIVER_NO_GPU,
    DRIVER_HUNG,
    DRIVER_CRASHED,
    DRIVER_READY,
};

extern const char *const DRIVER_STATES[DRIVER_READY + 1];

struct driver_survey {
    enum driver_state state;
    const char *path;
    const char *variable; /* that led the loader to it */
    const char *other_copy;
    const char *release;
    const char *message;
    const char *gpu;
    int error;
    int cuda; /* 13020 for 13.2; 0 if it is not known */
    int gpus;
    int unhidden_gpus; /* -1 if they were not counted */
    bool ignores_injection;
};

struct host_survey {
    const char *container;
    const char *kernel_module;
    int cards; /* NVIDIA's on the PCI bus; -1 if that cannot be seen */
    bool has_device_files;
    bool has_nouveau;
    bool in_slurm;
};

enum fault_kind { FAULT_NONE, FAULT_MISSING, FAULT_SHADOWED, FAULT_INCOMPATIBLE, FAULT_DAMAGED };

struct library_fault {
    enum fault_kind kind;
    const char *library;
    const char *needed_by;
    const char *bad_copy;
    const char *good_copy;
    const char *variable; /* that led the loader to the bad copy */
    const char *symbol;
    bool is_opened_late; /* so that importing succeeds without it */
};

enum shown_library { SHOWN_RUNTIME, SHOWN_CUDNN, SHOWN_CUPTI, SHOWN_COUNT };

extern const char *const SHOWN_LIBRARIES[SHOWN_COUNT];

struct library_file {
    const char *path;
    const char *version;
};

enum build_kind { BUILD_UNKNOWN, BUILD_CPU, BUILD_CUDA, BUILD_OTHER_GPU };

extern const char *const BUILD_KINDS[BUILD_OTHER_GPU + 1];

/* A framework, or a program that uses CUDA itself. */
struct build {
    const char *module;
    const char *folder; /* or the program's file */
    const char *version;
    enum build_kind kind;
    const char *cuda;
    const char *packages;
    const char *cuda_copy; /* a CUDA build that comes later in Python's search */
    bool is_mixed;
    bool in_conda;
    struct library_fault fault;
    struct library_file libraries[SHOWN_COUNT];
};

/* What the job's chief process did; all zeroes for `gpuwhy doctor`. */
struct job_survey {
    long long pid;
    bool is_python;
    bool has_failed;
    bool has_asked; /* CUDA for anything */
    bool has_started_cuda;
    bool has_own_files; /* so that nothing was checked */
    int cuda_error;     /* the first */
    const char *failed_call;
    long long failed_stack;
    long long visible_stack;
    /* These are of any process that was not traced. */
    bool has_untraced;
    bool has_lost_injection;
    bool has_gpu_open;
    bool has_unrecorded_child; /* with the driver loaded */
    bool has_remote_launcher;  /* such as ssh or docker */
};

struct survey {
    char *facts; /* owned, with its newlines made zeroes; NULL if there was no survey */
    size_t bytes;
    const char *visible; /* CUDA_VISIBLE_DEVICES, or NULL */
    const char *jax_platforms;
    struct job_survey job;
    struct driver_survey driver;
    struct host_survey host;
    bool has_all_builds;
    size_t build_count;
    struct build builds[SURVEY_BUILDS_MAX];
    struct library_fault failed_load; /* that the job itself reported */
    struct library_file system[SHOWN_COUNT];
};

/* From NAME=value lines. */
void survey_read(struct survey *survey, const char *facts);

/* Any fact by its formatted name. The number is `otherwise` if there is none. */
__attribute__((format(printf, 2, 3))) const char *survey_text(const struct survey *survey,
                                                              const char *format, ...);
long long survey_number(const char *text, long long otherwise);

void survey_free(struct survey *survey);
