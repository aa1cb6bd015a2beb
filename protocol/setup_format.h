/* The part of a process's shared memory that says how it is set up to reach a GPU. */
#ifndef GPUWHY_SETUP_FORMAT_H
#define GPUWHY_SETUP_FORMAT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The only variables that leave the job. */
#define KEPT_VARIABLES(X)                                                                          \
    X(CUDA_VISIBLE_DEVICES)                                                                        \
    X(CUDA_DEVICE_ORDER)                                                                           \
    X(CUDA_LAUNCH_BLOCKING)                                                                        \
    X(CUDA_MODULE_LOADING)                                                                         \
    X(NVIDIA_VISIBLE_DEVICES)                                                                      \
    X(JAX_PLATFORMS)                                                                               \
    X(JAX_PLATFORM_NAME)                                                                           \
    X(OMP_NUM_THREADS)                                                                             \
    X(MKL_NUM_THREADS)                                                                             \
    X(OPENBLAS_NUM_THREADS)                                                                        \
    X(RANK)                                                                                        \
    X(SLURM_PROCID)                                                                                \
    X(OMPI_COMM_WORLD_RANK)                                                                        \
    X(LOCAL_RANK)                                                                                  \
    X(GROUP_RANK)                                                                                  \
    X(WORLD_SIZE)                                                                                  \
    X(LOCAL_WORLD_SIZE)                                                                            \
    X(SLURM_NTASKS)                                                                                \
    X(SLURM_STEP_NUM_TASKS)                                                                        \
    X(OMPI_COMM_WORLD_SIZE)

enum variable {
#define X(name) VARIABLE_##name,
    KEPT_VARIABLES(X)
#undef X
        VARIABLE_COUNT
};

/* CUDA reads the first two as it starts, and never again. */
#define START_VARIABLE_COUNT 2

static inline const char *variable_name(enum variable variable) {
#define X(name) #name,
    static const char *const NAMES[] = {KEPT_VARIABLES(X)};
#undef X
    return NAMES[variable];
}

struct shared_variable {
    uint8_t is_set;
    char value[767]; /* room for 16 UUIDs */
};

#define SETUP_PACKAGES_MAX 8U
#define SETUP_PATH_MAX 1024U

/* What the dynamic loader says after the name of a library, and after the path of one. */
#define LOADER_NO_FILE ": cannot open shared object file"
#define LOADER_NO_SYMBOL ": undefined symbol: "

/* By its file's name. The driver is not counted. */
static inline bool is_cuda_library(const char *name) {
    static const char *const STEMS[] = {
        "libcudart",    "libcublas",   "libcudnn",      "libcufft",    "libcufile", "libcupti",
        "libcurand",    "libcusolver", "libcusparse",   "libcutensor", "libnccl",   "libnvrtc",
        "libnvJitLink", "libnvshmem",  "libnvToolsExt", "libnpp",      "libnvjpeg", "libnvinfer"};
    for (size_t i = 0; i < sizeof STEMS / sizeof STEMS[0]; i++)
        if (strncmp(name, STEMS[i], strlen(STEMS[i])) == 0)
            return true;
    return false;
}

struct shared_setup {
    _Atomic uint32_t changes;   /* raised after each, so that a torn reading is made again */
    _Atomic uint32_t has_asked; /* for CUDA, which fixed `at_start` */
    _Atomic uint32_t package_count;
    _Atomic int32_t first_error; /* that a hooked CUDA call returned */
    uint16_t failed_function;    /* offset into shared_header.function_names */
    uint8_t is_cuda_program;
    uint8_t lacks_library;        /* `load_error` is of the first kind */
    uint8_t has_lost_injection;   /* the driver would not have loaded the library */
    uint8_t is_replaced;          /* by exec, so that the new program has to join for itself */
    uint8_t has_unrecorded_child; /* it started a program without the library or the session */
    /* Keys of stacks in the threads' rings, or 0. */
    uint64_t failed_stack;
    uint64_t visible_stack; /* that last changed CUDA_VISIBLE_DEVICES */
    uint64_t start_stack;   /* that gave it its value in `at_start` */
    struct shared_variable at_start[START_VARIABLE_COUNT];
    struct shared_variable variables[VARIABLE_COUNT];
    /* From the last traceback about a load: a CUDA library's name, or a path, LOADER_NO_SYMBOL and
     * a symbol. */
    char load_error[SETUP_PATH_MAX];
    char packages[SETUP_PACKAGES_MAX][SETUP_PATH_MAX]; /* folders named like a framework's */
};

#endif
