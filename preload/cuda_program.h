#ifndef GPUWHY_CUDA_PROGRAM_H
#define GPUWHY_CUDA_PROGRAM_H

#include <stdbool.h>

/* Whether the program was built to use CUDA. Without a driver, it may never reach a hook. */
bool is_cuda_program(void);

#endif
