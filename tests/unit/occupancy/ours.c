/* The analyzer's headers are not C++, so compare.cpp calls it through this. */
#include "model/chip.h"

double our_occupancy(int major, int minor, int sm_threads, int sm_shared, int threads,
                     int registers, int shared) {
    struct chip listed = {.sms = 1,
                          .major = (uint32_t)major,
                          .minor = (uint32_t)minor,
                          .warp_threads = WARP_THREADS,
                          .warps_per_sm = (uint32_t)sm_threads / WARP_THREADS,
                          .registers_per_sm = 65536,
                          .shared_bytes_per_sm = (uint32_t)sm_shared};
    static struct chip last;
    static struct chip chip;
    if (memcmp(&listed, &last, sizeof last) != 0) {
        struct catalog catalog;
        catalog_init(&catalog);
        uint32_t lines = (uint32_t)VEC_PUSH(&catalog.strings, chip_as_facts(listed));
        VEC_PUSH(&catalog.facts, (struct facts){0, 1, lines});
        chip = chip_of(&catalog, 1);
        last = listed;
        catalog_free(&catalog);
    }
    struct shape shape = {1000, (uint32_t)shared, (uint16_t)threads, (uint8_t)registers, true};
    struct fit fit = {0};
    return chip_fit(&chip, shape, &fit) ? fit.occupancy : -1;
}
