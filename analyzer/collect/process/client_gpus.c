#include "collect/process/client_gpus.h"

#include "collect/machine/gpu_meter.h"
#include "model/chip.h"
#include "model/host_gpus.h"
#include "util/text.h"

#include <limits.h>
#include <stdio.h>

#define DESCRIBED_MAX 256U

#define DRIVER_WORK_DIVISOR 10

struct uuid_text {
    char text[sizeof "GPU-" + BARE_UUID_LENGTH];
};

struct identity {
    uint32_t ordinal;
    const uint8_t *uuid;                     /* NULL if it is not known */
    const struct described_gpu *description; /* likewise */
};

static struct uuid_text uuid_text(const uint8_t *uuid) {
    struct uuid_text label = {"GPU"};
    char *out = label.text + strlen(label.text);
    for (int i = 0; i < UUID_BYTES; i++)
        out += sprintf(out, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                       uuid[i]);
    return label;
}

static bool is_same_uuid(const uint8_t *a, const uint8_t *b) {
    return memcmp(a, b, UUID_BYTES) == 0;
}

/* CUPTI's ids may count hidden GPUs, so a described UUID that the driver lists decides the ordinal.
 * Failing that, the id can only have been an ordinal. */
static struct identity identify(const struct client_gpus *gpus, uint32_t id) {
    static const uint8_t NO_UUID[UUID_BYTES];
    struct identity identity = {.ordinal = id};
    VEC_EACH (described, &gpus->described) {
        if (described->id != id)
            continue;
        identity.description = described;
        identity.uuid = is_same_uuid(described->uuid, NO_UUID) ? NULL : described->uuid;
        for (uint32_t ordinal = 0; ordinal < gpus->visible.count; ordinal++)
            if (is_same_uuid(gpus->visible.items[ordinal].uuid, described->uuid))
                return (struct identity){ordinal, identity.uuid, described};
    }
    uint32_t ordinal = gpus->visible.count == 1 ? 0 : id;
    if (ordinal >= gpus->visible.count)
        return identity;
    identity.ordinal = ordinal;
    identity.uuid = gpus->visible.items[ordinal].uuid;
    VEC_EACH (described, &gpus->described)
        if (is_same_uuid(described->uuid, identity.uuid))
            identity.description = described;
    return identity;
}

static uint64_t device_key(const struct client *client, uint32_t uuid) {
    return pair_key((uint32_t)client_process(client)->rank, uuid);
}

static uint32_t add_uuid(struct writer *writer, const uint8_t *uuid) {
    return uuid ? writer_string(writer, uuid_text(uuid).text) : 0;
}

static void describe_chip(struct writer *writer, struct used_gpu *used, struct chip chip) {
    AUTO_FREE char *text = chip_as_facts(chip);
    uint32_t lines = text ? writer_string(writer, text) : 0;
    if (lines && lines != used->chip_facts)
        WRITER_ADD(writer, ENTRY_FACTS, facts, (struct facts){0, used->device, lines});
    used->chip_facts = lines;
}

static void settle(struct client *client, struct used_gpu *used) {
    struct writer *writer = &client->job->writer;
    struct identity identity = identify(&client->gpus, used->id);
    struct device *device = &writer->catalog.devices.items[used->device];
    struct device settled = {device->rank, identity.ordinal,
                             identity.description ? identity.description->name : 0,
                             add_uuid(writer, identity.uuid)};
    if (identity.description)
        describe_chip(writer, used, identity.description->chip);
    if (memcmp(device, &settled, sizeof settled) == 0)
        return;
    *device = settled;
    writer_define(writer, ENTRY_DEVICE, used->device);
    if (!settled.uuid)
        return;
    map_put(&client->job->devices, device_key(client, settled.uuid), used->device);
    gpu_meter_watch(used->device, bare_uuid(catalog_text(&writer->catalog, settled.uuid)));
    if (process_is_estimated(client_process(client)))
        gpu_meter_hurry();
}

static void settle_all(struct client *client) {
    VEC_EACH (used, &client->gpus.used)
        if (!used->is_borrowed)
            settle(client, used);
}

/* Whether a process has left the device, and no other has worked there much since that one began. A
 * sweep's driver, which may hold a context and score each trial, does not keep a run going. */
static bool run_is_over(const struct job_record *job, uint32_t device) {
    if (device >= job->departures.count || !job->departures.items[device].began)
        return false;
    struct departure departure = job->departures.items[device];
    VEC_EACH (user, &job->gpu_users) {
        bool goes_on = (*user)->last_work >= departure.began &&
                       (*user)->work_ns * DRIVER_WORK_DIVISOR >= departure.work_ns;
        VEC_EACH (used, &(*user)->gpus.used)
            if (used->device == device &&
                (goes_on || process_ends_estimated(client_process(*user))))
                return false;
    }
    return true;
}

/* Processes of one rank on one GPU share a device: it is idle only when all of them leave it so.
 * One that follows them is another run, and gets a device of its own. */
uint32_t client_gpus_device(struct client *client, uint32_t id) {
    uint32_t device = map_get(&client->devices, id);
    if (device)
        return device;
    client_gpus_update(client);
    struct writer *writer = &client->job->writer;
    uint32_t uuid = add_uuid(writer, identify(&client->gpus, id).uuid);
    device = uuid ? map_get(&client->job->devices, device_key(client, uuid)) : 0;
    bool is_borrowed = device && writer->catalog.devices.items[device].uuid == uuid;
    if (is_borrowed && run_is_over(client->job, device)) {
        gpu_meter_forget(device);
        is_borrowed = false;
    }
    if (!client->gpus.used.count)
        VEC_PUSH(&client->job->gpu_users, client);
    if (!is_borrowed)
        device = WRITER_ADD(writer, ENTRY_DEVICE, devices,
                            (struct device){client_process(client)->rank, id, 0, 0});
    map_put(&client->devices, id, device);
    VEC_PUSH(&client->gpus.used, (struct used_gpu){id, device, is_borrowed, 0});
    if (!is_borrowed)
        settle(client, VEC_LAST(&client->gpus.used));
    return device;
}

void client_gpus_describe(struct client *client, const struct record_device *record) {
    if (client->gpus.described.count == DESCRIBED_MAX)
        return;
    struct described_gpu described = {
        .id = record->id, .name = map_get(&client->names, record->name), .chip = record->chip};
    memcpy(described.uuid, record->uuid, UUID_BYTES);
    VEC_PUSH(&client->gpus.described, described);
    settle_all(client);
}

/* To be freed; NULL if the process's maps cannot be read. */
static char *find_driver(pid_t pid) {
    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "re");
    char *found = NULL;
    while (maps && !found && fgets(line, sizeof line, maps)) {
        const char *path = strchr(line, '/');
        if (path && starts_with(base_name(path), "libcuda.so"))
            found = copy_bytes(path, strcspn(path, "\n"));
    }
    if (maps)
        fclose(maps);
    return found;
}

static void start_meter(const struct client *client) {
    AUTO_FREE char *driver = find_driver(client->pid);
    gpu_meter_start(driver ? driver
                           : catalog_text(&client->job->writer.catalog, client->driver_path));
}

static void take_visible(struct client *client, uint32_t count) {
    char lines[sizeof "cuda_gpus=" + (size_t)SHARED_GPUS_MAX * (BARE_UUID_LENGTH + 1)];
    char *out = stpcpy(lines, "cuda_gpus=");
    VEC_EXTEND(&client->gpus.visible, count);
    for (uint32_t ordinal = 0; ordinal < count; ordinal++) {
        uint8_t *uuid = client->gpus.visible.items[ordinal].uuid;
        memcpy(uuid, client->shared->gpu_uuids[ordinal], UUID_BYTES);
        struct uuid_text label = uuid_text(uuid);
        gpu_meter_expect(bare_uuid(label.text));
        out += sprintf(out, "%s%c", bare_uuid(label.text), ordinal + 1 < count ? ',' : '\n');
    }
    struct writer *writer = &client->job->writer;
    WRITER_ADD(writer, ENTRY_FACTS, facts,
               (struct facts){client->process, 0, writer_string(writer, lines)});
    settle_all(client);
}

void client_gpus_update(struct client *client) {
    uint32_t count = client->shared->gpu_count;
    if (!gpu_meter_is_started() &&
        (count || client->gpus.described.count || client->shared->tracing == TRACING_ON))
        start_meter(client);
    if (count && count <= SHARED_GPUS_MAX && !client->gpus.visible.count)
        take_visible(client, count);
}

void client_gpus_leave(struct client *client) {
    struct client_gpus *gpus = &client->gpus;
    struct job_record *job = client->job;
    VEC_KEEP_IF(user, &job->gpu_users, *user != client);
    VEC_EXTEND(&job->departures, job->writer.catalog.devices.count);
    VEC_EACH (used, &gpus->used)
        job->departures.items[used->device] = (struct departure){
            MAX(client->first_work, client_process(client)->start), client->work_ns};
    VEC_FREE(&gpus->described);
    VEC_FREE(&gpus->used);
    VEC_FREE(&gpus->visible);
}
