#include "explain/measure/placement.h"

#include "explain/measure/card_sharing.h"
#include "explain/measure/device_choice.h"
#include "model/host_gpus.h"
#include "util/text.h"

/* A card with less than this part of the memory of those in use is there for the display. */
#define PEER_MEMORY_SHARE 0.4

enum presence { SEES = 1, WORKS = 2 };

/* One analysis, as it is taken in. */
struct host {
    struct placement *placement;
    const struct catalog *catalog;
    const gpu_list *gpus;
    bool has_its_ranks;
    bool has_gaps;
};

static struct card_use *find_or_add_card(const struct host *host, const char *bare) {
    struct placement *placement = host->placement;
    if (!placement_is_uuid(bare))
        return NULL;
    if (!placement_card_number(placement, bare)) {
        VEC_PUSH(&placement->cards, (struct card_use){.uuid = bare});
        map_put(&placement->card_numbers, hash_bytes(bare, BARE_UUID_LENGTH),
                (uint32_t)placement->cards.count);
    }
    struct card_use *use = &placement->cards.items[placement_card_number(placement, bare) - 1];
    use->gpu = use->gpu ? use->gpu : host_gpus_find(host->gpus, bare);
    use->needs_all_ranks |= !host->has_its_ranks;
    return use;
}

/* Without CUPTI, or with some of its records missing, a process may have worked on any card. */
static bool is_wholly_traced(const struct host *host, const struct process *process) {
    return (process->tracing == TRACING_ON || process->tracing == TRACING_FINISHED) &&
           !process->lost_events && !host->has_gaps;
}

/* Ranks in containers of their own can have equal pids, so `counted` is of one recording. */
static void add_presence(const struct host *host, struct map *counted, const char *bare,
                         uint32_t id, enum presence presence) {
    struct card_use *use = find_or_add_card(host, bare);
    if (!use)
        return;
    const struct process *process = &host->catalog->processes.items[id];
    use->may_have_unseen_work |= !is_wholly_traced(host, process);
    bool is_traced = process->tracing == TRACING_ON || process->tracing == TRACING_FINISHED;
    presence = is_traced ? presence : WORKS;
    uint64_t key = placement_process_key(host->placement, use, id);
    uint32_t known = map_get(counted, key);
    use->contexts += !known;
    use->workers += presence == WORKS && known != WORKS;
    map_put(counted, key, MAX(known, presence));
    map_put(&host->placement->processes, placement_process_key(host->placement, use, process->pid),
            1);
}

static const char *device_uuid(const struct catalog *catalog, const struct device *device) {
    return bare_uuid(catalog_text(catalog, device->uuid));
}

static void add_processes(const struct host *host, const struct device_report *devices,
                          size_t count) {
    const struct catalog *catalog = host->catalog;
    struct map counted = {0};
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        if (catalog->processes.items[id].tracing == TRACING_NOT_STARTED)
            continue;
        const char *visible = catalog_fact(catalog, id, 0, "cuda_gpus");
        for (const char *entry = visible; entry && placement_is_uuid(entry);
             entry = entry[BARE_UUID_LENGTH] == ',' ? entry + BARE_UUID_LENGTH + 1 : NULL)
            add_presence(host, &counted, entry, id, SEES);
        for (size_t i = 1; !visible && i < catalog->devices.count; i++)
            add_presence(host, &counted, device_uuid(catalog, &catalog->devices.items[i]), id,
                         SEES);
    }
    VEC_EACH (stream, &catalog->streams)
        add_presence(host, &counted, device_uuid(catalog, &catalog->devices.items[stream->device]),
                     stream->process, WORKS);
    /* A summary has no streams. */
    for (size_t i = 0; i < count; i++)
        add_presence(host, &counted, bare_uuid(devices[i].uuid), devices[i].card.process, WORKS);
    map_free(&counted);
}

static uint32_t world_size_of(const struct device_report *device) {
    int32_t size = device->exchange.world_size;
    return device->rank < 0 ? 0 : size ? (uint32_t)size : UINT32_MAX;
}

static size_t count_ranks(const struct device_report *devices, size_t count) {
    struct map ranks = {0};
    for (size_t i = 0; i < count; i++)
        if (devices[i].rank >= 0)
            map_put(&ranks, (uint64_t)devices[i].rank, 1);
    size_t found = ranks.count;
    map_free(&ranks);
    return found;
}

/* Under srun and mpirun, each rank of a host has its own recording. */
static bool has_its_ranks(const struct device_report *devices, size_t count) {
    size_t ranks = count_ranks(devices, count);
    for (size_t i = 0; i < count; i++) {
        const char *text = listed_value(devices[i].environment, "LOCAL_WORLD_SIZE");
        unsigned long local = text ? strtoul(text, NULL, 10) : 0;
        if (MAX(ranks, 1) < (local ? local : world_size_of(&devices[i])))
            return false;
    }
    return count > 0;
}

void placement_assess(struct report *report, const struct analysis *analysis, size_t first_device) {
    const struct catalog *catalog = &analysis->catalog;
    struct placement *placement = &report->placement;
    if (catalog_is_imported(catalog))
        return;
    size_t count = report->devices.count - first_device;
    struct device_report *devices = count ? &report->devices.items[first_device] : NULL;
    VEC_PUSH(&placement->hosts, host_gpus_of(catalog));
    struct host host = {placement, catalog, VEC_LAST(&placement->hosts),
                        has_its_ranks(devices, count), analysis_has_gaps(analysis)};
    add_processes(&host, devices, count);
    int status = host_gpus_status(catalog);
    for (size_t i = 0; i < count; i++) {
        struct device_report *device = &devices[i];
        device->card.nvml_status = status;
        device->card.gpu = host_gpus_find(host.gpus, bare_uuid(device->uuid));
        /* Only NVML knows an instance's UUID for one. */
        device->uuid = device->card.gpu ? device->card.gpu->uuid : device->uuid;
        placement->world_size = MAX(placement->world_size, world_size_of(device));
        struct card_use *use = find_or_add_card(&host, bare_uuid(device->uuid));
        if (use)
            use->devices++;
    }
    device_choices_examine(devices, count, analysis, host.gpus);
}

static struct card_use *card_of(struct placement *placement, const struct device_report *device) {
    return (struct card_use *)placement_card_of(placement, device);
}

/* A rank often touches the first card in passing, as when it loads a checkpoint. */
static void find_main_cards(struct report *report) {
    struct device_report *main = NULL;
    VEC_EACH (device, &report->devices) {
        main = main && main->whole.busy_ns >= device->whole.busy_ns ? main : device;
        if (device < VEC_LAST(&report->devices) && device[1].rank == device->rank)
            continue;
        struct card_use *use = card_of(&report->placement, main);
        main->card.choice.is_main = main->rank >= 0;
        if (use && main->rank >= 0)
            use->ranks++;
        main = NULL;
    }
}

static void find_crowded(struct placement *placement) {
    VEC_EACH (use, &placement->cards) {
        placement->crowded_cards += use->ranks > 1;
        if (use->ranks > (placement->most_crowded ? placement->most_crowded->ranks : 1))
            placement->most_crowded = use;
    }
}

/* A job that was cut short, or is still starting, may not have got to its other cards. */
static void find_idle(struct report *report) {
    struct placement *placement = &report->placement;
    bool is_under_way = !report->incomplete && report->ended.how != END_FAILED;
    VEC_EACH (device, &report->devices)
        is_under_way |= device->has_steps;
    uint64_t least_memory = UINT64_MAX;
    VEC_EACH (use, &placement->cards) {
        placement->used_cards += use->devices > 0;
        if (use->devices)
            least_memory = MIN(least_memory, use->gpu ? use->gpu->memory_bytes : 0);
    }
    VEC_EACH (use, &placement->cards) {
        bool is_small =
            use->gpu && (double)use->gpu->memory_bytes < PEER_MEMORY_SHARE * (double)least_memory;
        use->is_idle = is_under_way && placement->used_cards && !use->devices && !use->workers &&
                       !use->may_have_unseen_work && !is_small &&
                       !placement_may_lack_ranks(placement, use);
        placement->idle_cards += use->is_idle;
    }
}

void placement_conclude(struct report *report) {
    struct placement *placement = &report->placement;
    placement->has_all_ranks =
        MAX(count_ranks(report->devices.items, report->devices.count), 1) >= placement->world_size;
    find_main_cards(report);
    find_crowded(placement);
    find_idle(report);
    VEC_EACH (device, &report->devices) {
        const struct card_use *use = placement_card_of(placement, device);
        if (use)
            sharing_judge(device, placement, use);
    }
}
