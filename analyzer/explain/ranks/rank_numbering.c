#include "explain/ranks/rank_numbering.h"

/* What the recorded devices that ran collectives have in common. */
struct census {
    struct map processes; /* each one's place among them, from 1 */
    size_t devices;
    size_t unranked_processes;
    bool share_ranks;
    /* As under a launcher of one task on each host. Else hosts cannot be put in order. */
    bool ranks_are_hosts;
};

static uint64_t process_key(const struct device_report *device) {
    return pair_key((uint32_t)device->input, device->card.process);
}

static struct census take_census(const struct report *report) {
    struct census census = {.ranks_are_hosts = true};
    const struct device_report *last = NULL;
    VEC_EACH (device, &report->devices) {
        if (device->trace || !device->whole.collectives)
            continue;
        census.devices++;
        if (!map_get(&census.processes, process_key(device))) {
            census.unranked_processes += device->rank < 0;
            map_put(&census.processes, process_key(device), (uint32_t)census.processes.count + 1);
        }
        if (last) {
            census.share_ranks |= last->rank == device->rank;
            census.ranks_are_hosts &=
                (last->input == device->input) == (last->rank == device->rank);
        }
        last = device;
    }
    return census;
}

/* With only some of the hosts here, the numbers would be other ranks'. */
static bool lacks_hosts(const struct report *report, size_t processes) {
    VEC_EACH (device, &report->devices) {
        size_t announced = (size_t)device->exchange.world_size;
        if (announced && announced != processes && announced != report->inputs)
            return true;
    }
    return false;
}

bool numbering_infer(struct report *report) {
    struct census census = take_census(report);
    struct ranks *ranks = &report->ranks;
    ranks->are_inferred = census.share_ranks && census.ranks_are_hosts &&
                          census.processes.count == census.devices &&
                          !lacks_hosts(report, census.devices);
    ranks->lack_numbers = !ranks->are_inferred && census.unranked_processes > 1;
    for (size_t i = 0; ranks->are_inferred && i < report->devices.count; i++) {
        struct device_report *device = &report->devices.items[i];
        device->rank = (int32_t)map_get(&census.processes, process_key(device)) - 1;
        device->exchange.world_size = 0;
    }
    map_free(&census.processes);
    return ranks->are_inferred;
}
