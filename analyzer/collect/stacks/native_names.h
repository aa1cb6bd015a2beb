/* Names native frames while their files are at hand, so that a recording can be read anywhere. */
#pragma once

#include "store/writer.h"

struct native_names {
    VEC(struct native_module) modules;
    struct map by_path;
    struct map addresses; /* to an index in `frames` */
    VEC(uint32_t) frames; /* runs of frames, outermost first, each ended by 0 */
};

/* Returns a nonzero number for the ELF file. */
uint32_t native_names_module(struct native_names *names, struct writer *writer, const char *path);

/* Whether the module is one of NVIDIA's, whose inner workings say nothing about the job. */
bool native_names_is_cuda(const struct native_names *names, uint32_t module);

/* Extends `stack` by the frames at an address: several, where functions were inlined. */
uint32_t native_names_extend(struct native_names *names, struct writer *writer, uint32_t stack,
                             uint32_t module, uint64_t address);

void native_names_free(struct native_names *names);
