#include "core/contents.h"

#include "core/os.h"
#include "core/settings.h"
#include "core/values.h"

#include <string.h>

enum { LARGEST_ANSWER = 64 * 1024, TRACKED_WRITES = 64 };

static struct { uintptr_t start, bytes; } writes[TRACKED_WRITES];
static size_t write_count;
static sim_mutex mutex;

bool sim_holds_true_value(const void *pointer) {
    sim_lock(&mutex);
    bool found = write_count > TRACKED_WRITES;
    for (size_t i = 0; !found && i < write_count; i++)
        found = (uintptr_t)pointer - writes[i].start < writes[i].bytes;
    sim_unlock(&mutex);
    return found;
}

void sim_note_true_write(const void *start, size_t bytes) {
    sim_lock(&mutex);
    if (write_count < TRACKED_WRITES) {
        writes[write_count].start = (uintptr_t)start;
        writes[write_count].bytes = bytes;
    }
    write_count++;
    sim_values_forget(start, bytes);
    sim_unlock(&mutex);
}

void sim_forget_writes(void) {
    sim_lock(&mutex);
    write_count = 0;
    sim_unlock(&mutex);
}

static void fill(char *target, uint32_t pattern, size_t bytes) {
    size_t done = sim_min(bytes, sizeof pattern);
    memcpy(target, &pattern, done);
    for (; done < bytes; done *= 2)
        memcpy(target + done, target, sim_min(done, bytes - done));
}

/* Stops early, because a host cannot move memory as fast as the device that it imitates. */
static void write_rows(const struct sim_work *work) {
    const struct sim_region *region = &work->region;
    size_t allowance = sim_settings.copied_bytes;
    for (size_t row = 0; row < region->height && allowance; row++) {
        size_t bytes = sim_min(region->width, allowance);
        char *target = (char *)region->target + row * region->target_pitch;
        if (work->kind == SIM_MEMSET)
            fill(target, work->pattern, bytes);
        else
            memmove(target, (const char *)region->source + row * region->source_pitch, bytes);
        allowance -= bytes;
    }
}

/* Stale bytes would pass for huge counts, indices or overflows. Zero and true keep jobs running. */
static void read_back(const struct sim_work *work) {
    const struct sim_region *region = &work->region;
    bool is_small = work->bytes <= LARGEST_ANSWER && region->height == 1;
    sim_lock(&mutex);
    bool is_known = is_small && sim_values_read(region->target, region->source, work->bytes);
    sim_unlock(&mutex);
    if (is_known)
        return;
    if (is_small && !sim_holds_true_value(region->source))
        memset(region->target, work->bytes == 1, work->bytes);
    else
        write_rows(work);
}

static void write_to_device(const struct sim_work *work) {
    const struct sim_region *region = &work->region;
    size_t extent = region->target_pitch * region->height;
    write_rows(work);
    if (work->kind != SIM_D2D || sim_holds_true_value(region->source))
        sim_note_true_write(region->target, extent);
    sim_lock(&mutex);
    if (work->kind == SIM_D2D && region->height == 1)
        sim_values_copy(region->target, region->source, work->bytes);
    else if (work->kind == SIM_MEMSET && region->height == 1 && !work->pattern)
        sim_values_zero(region->target, work->bytes);
    else
        sim_values_forget(region->target, extent);
    sim_unlock(&mutex);
}

void sim_apply_to_memory(const struct sim_work *work) {
    if (work->kind == SIM_KERNEL) {
        sim_lock(&mutex);
        write_count = 0;
        sim_values_compute(&work->formula);
        sim_unlock(&mutex);
    } else if (work->kind == SIM_D2H) {
        read_back(work);
    } else {
        write_to_device(work);
    }
}
