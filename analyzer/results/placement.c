#include "results/placement.h"

#include "model/host_gpus.h"
#include "results/device.h"

bool placement_is_uuid(const char *bare) {
    return strcspn(bare, ",\n") == BARE_UUID_LENGTH && strspn(bare, "0-") < BARE_UUID_LENGTH;
}

uint32_t placement_card_number(const struct placement *placement, const char *bare) {
    return placement_is_uuid(bare)
               ? map_get(&placement->card_numbers, hash_bytes(bare, BARE_UUID_LENGTH))
               : 0;
}

const struct card_use *placement_card_of(const struct placement *placement,
                                         const struct device_report *device) {
    uint32_t number = device->trace ? 0 : placement_card_number(placement, bare_uuid(device->uuid));
    return number ? &placement->cards.items[number - 1] : NULL;
}

uint64_t placement_process_key(const struct placement *placement, const struct card_use *use,
                               uint32_t pid) {
    return pair_key((uint32_t)(use - placement->cards.items), pid);
}

bool placement_has_process(const struct placement *placement, const struct card_use *use,
                           uint32_t pid) {
    return map_get(&placement->processes, placement_process_key(placement, use, pid));
}
