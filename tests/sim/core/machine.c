#include "core/machine.h"

#include "core/os.h"
#include "core/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOW_SMS = 108, FAST_SMS = 132, INSTANCE_SMS = 14, MEMORY_SLICES = 8 };

static struct sim_machine machine;

/* The first group of digits tells the GPUs of one host apart, as users' prefixes need. */
static void assign_uuid(struct sim_gpu *gpu, int host) {
    gpu->uuid = (CUuuid){"simulated-gpu-"};
    char *bytes = gpu->uuid.bytes, *text = gpu->uuid_text;
    if (gpu->instance_id)
        memcpy(bytes, (char[]){'m', 'i', 'g', gpu->instance_id - SIM_FIRST_INSTANCE_ID}, 4);
    else
        bytes[3] += gpu->number;
    bytes[14] = host;
    bytes[15] = gpu->card->number;
    text += sprintf(text, gpu->instance_id ? "MIG" : "GPU");
    for (size_t i = 0; i < sizeof gpu->uuid.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)bytes[i]);
    }
}

static void add_card(bool is_fast) {
    struct sim_gpu *card = &machine.gpus[machine.gpu_count];
    *card = (struct sim_gpu){
        .number = machine.gpu_count++,
        .card = card,
        .name = is_fast ? "Simulated H100" : "Simulated A100",
        .is_fast = is_fast,
        .multiprocessors = is_fast ? FAST_SMS : SLOW_SMS,
        .memory_bytes = sim_number("GPUSIM_MEMORY_MB", 40960, 1, 1e12) * 1024 * 1024,
    };
}

static void add_instance(struct sim_gpu *card) {
    machine.gpus[machine.gpu_count] = (struct sim_gpu){
        .number = machine.gpu_count,
        .card = card,
        .instance_id = SIM_FIRST_INSTANCE_ID + card->instance_count++,
        .name = card->is_fast ? "Simulated H100 MIG 1g.5gb" : "Simulated A100 MIG 1g.5gb",
        .is_fast = card->is_fast,
        .multiprocessors = INSTANCE_SMS,
        .memory_bytes = card->memory_bytes / MEMORY_SLICES,
    };
    machine.gpu_count++;
}

static void assemble(void) {
    const char *name = getenv("GPUSIM_MACHINE");
    machine.name = name && *name ? sim_copy_text(name) : NULL;
    machine.driver_version = sim_number("GPUSIM_DRIVER_VERSION", SIM_CUDA_VERSION, 9000, 99990);
    machine.card_count = sim_number("GPUSIM_DEVICES", 1, 0, SIM_MOST_CARDS);
    int fastest = sim_number("GPUSIM_FASTEST", -1, 0, machine.card_count - 1);
    int instances = sim_number("GPUSIM_MIG", 0, 0, machine.card_count ? SIM_MOST_INSTANCES : 0);
    int host = sim_number("GPUSIM_HOST", 0, 0, UINT8_MAX);
    for (int i = 0; i < machine.card_count; i++)
        add_card(i == fastest);
    for (int i = 0; i < instances; i++)
        add_instance(&machine.gpus[0]);
    for (int i = 0; i < machine.gpu_count; i++)
        assign_uuid(&machine.gpus[i], host);
}

const struct sim_machine *sim_machine(void) {
    static _Atomic bool assembled;
    static sim_mutex mutex;
    if (assembled)
        return &machine;
    sim_lock(&mutex);
    if (!assembled)
        assemble();
    assembled = true;
    sim_unlock(&mutex);
    return &machine;
}
