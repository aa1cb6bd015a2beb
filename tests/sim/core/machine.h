/* The cards and the driver, the same for CUDA and NVML whatever CUDA_VISIBLE_DEVICES says. */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

enum { SIM_MOST_CARDS = 16, SIM_MOST_INSTANCES = 7 };
enum { SIM_MOST_GPUS = SIM_MOST_CARDS + SIM_MOST_INSTANCES, SIM_UUID_TEXT_SIZE = 41 };
enum { SIM_CUDA_VERSION = 13020, SIM_FIRST_INSTANCE_ID = 7 };

/* A card, or a MIG instance of one. */
struct sim_gpu {
    int number;                 /* In sim_machine's list. For a card, that is NVML's index. */
    const struct sim_gpu *card; /* Itself, for a card. */
    int instance_id;            /* Zero for a card. */
    int instance_count;
    const char *name;
    bool is_fast;
    int multiprocessors;
    uint64_t memory_bytes;
    CUuuid uuid;
    char uuid_text[SIM_UUID_TEXT_SIZE];
};

struct sim_machine {
    const char *name; /* From with-sim, or NULL outside it. */
    int driver_version;
    int card_count, gpu_count;
    struct sim_gpu gpus[SIM_MOST_GPUS]; /* The cards in PCI order, then the instances. */
};

/* Reads its variables on first use. */
const struct sim_machine *sim_machine(void);

static inline bool sim_gpu_is_part_of(const struct sim_gpu *part, const struct sim_gpu *whole) {
    return part == whole || part->card == whole;
}

/* What CUDA would list under the present environment, in the order of its ordinals. */
CUresult sim_visible_gpus(const struct sim_gpu *visible[SIM_MOST_GPUS], int *count);
int sim_gpu_attribute(const struct sim_gpu *gpu, int attribute);

#endif
