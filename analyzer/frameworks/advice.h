/* What the diagnoses of an unused GPU know of each framework. */
#pragma once

#include <stdbool.h>

/* The texts are in English, to be translated where they are used. Any may be NULL. */
struct framework_advice {
    const char *module;
    const char *name;
    const char *cpu_sign; /* how the user can tell a CPU-only build */
    const char *install;
    const char *install_in_conda;
    const char *reinstall;
    const char *libraries;       /* how to get the CUDA libraries that it needs */
    const char *use_gpu;         /* how a program asks it for the GPU */
    bool opens_libraries_on_use; /* and so lacks none in a job that it completed */
    bool needs_matching_nvcc;    /* to build extensions */
};

/* All zeroes for a module that is not known, or for NULL. */
const struct framework_advice *framework_advice(const char *module);
