#include "model/host_gpus.h"

#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>

#define GPUS_MAX 512U

enum { WHOLE, DIVIDED, INSTANCE };

char *host_gpus_as_facts(const gpu_list *gpus, int status) {
    char *lines = format_text("cards_status=%d\n", status);
    VEC_EACH (gpu, gpus) {
        replace_text(&lines,
                     format_text("%scard.%zu=%u %d %u %u %u %" PRIu64 " %s %s\n", lines,
                                 (size_t)(gpu - gpus->items), gpu->index,
                                 gpu->is_instance  ? INSTANCE
                                 : gpu->is_divided ? DIVIDED
                                                   : WHOLE,
                                 gpu->instance_index, gpu->gpu_instance, gpu->compute_instance,
                                 gpu->memory_bytes, gpu->uuid[0] ? gpu->uuid : "-", gpu->name));
    }
    return lines;
}

static uint64_t take_number(const char **text) {
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text == ' ';
    return number & INT64_MAX;
}

static void take_text(const char **text, const char *ends, char target[static GPU_TEXT_BYTES]) {
    size_t length = strcspn(*text, ends);
    memcpy(target, *text, MIN(length, GPU_TEXT_BYTES - 1));
    *text += length + ((*text)[length] == ' ');
}

static struct gpu parse_gpu(const char *text) {
    struct gpu gpu = {.index = take_number(&text) & INT32_MAX};
    uint64_t kind = take_number(&text);
    gpu.is_divided = kind == DIVIDED;
    gpu.is_instance = kind == INSTANCE;
    gpu.instance_index = take_number(&text) & INT32_MAX;
    gpu.gpu_instance = (uint32_t)take_number(&text);
    gpu.compute_instance = (uint32_t)take_number(&text);
    gpu.memory_bytes = take_number(&text);
    take_text(&text, " \n", gpu.uuid);
    take_text(&text, "\n", gpu.name);
    return gpu;
}

gpu_list host_gpus_of(const struct catalog *catalog) {
    gpu_list gpus = {0};
    while (gpus.count < GPUS_MAX) {
        char name[32];
        snprintf(name, sizeof name, "card.%zu", gpus.count);
        const char *text = catalog_fact(catalog, 0, 0, name);
        if (!text)
            break;
        VEC_PUSH(&gpus, parse_gpu(text));
    }
    return gpus;
}

int host_gpus_status(const struct catalog *catalog) {
    const char *text = catalog_fact(catalog, 0, 0, "cards_status");
    return text ? (int)(take_number(&text) & INT32_MAX) : -1;
}

const char *bare_uuid(const char *uuid) {
    return starts_with(uuid, "GPU-") || starts_with(uuid, "MIG-") ? uuid + 4 : uuid;
}

const struct gpu *host_gpus_find(const gpu_list *gpus, const char *uuid) {
    VEC_EACH (gpu, gpus)
        if (strlen(bare_uuid(gpu->uuid)) == BARE_UUID_LENGTH &&
            starts_with(uuid, bare_uuid(gpu->uuid)))
            return gpu;
    return NULL;
}
