#include "model/chip.h"

#define PLAUSIBLE_LIMIT (1U << 24)
#define REGISTER_GRAIN 256U
/* From compute capability 8, the driver takes this much shared memory beside each block's own. */
#define RESERVED_SHARED_BYTES 1024U

static bool is_plausible(struct chip chip) {
    const uint32_t limits[] = {chip.sms,           chip.major,
                               chip.warps_per_sm,  chip.registers_per_sm,
                               chip.blocks_per_sm, chip.shared_bytes_per_sm};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!limits[i] || limits[i] > PLAUSIBLE_LIMIT)
            return false;
    return chip.warp_threads == WARP_THREADS;
}

/* The most that any chip allows stands in for a new one's, which leaves the result a bound. */
static uint32_t usual_blocks_per_sm(struct chip chip) {
    static const struct {
        uint32_t major;
        uint32_t minor;
        uint32_t blocks;
    } FEWER[] = {{3, 5, 16}, {3, 7, 16},  {7, 5, 16},  {8, 6, 16},  {8, 7, 16},
                 {8, 9, 24}, {10, 1, 24}, {11, 0, 24}, {12, 0, 24}, {12, 1, 24}};
    for (size_t i = 0; i < COUNT_OF(FEWER); i++)
        if (FEWER[i].major == chip.major && FEWER[i].minor == chip.minor)
            return FEWER[i].blocks;
    return 32;
}

char *chip_as_facts(struct chip chip) {
    if (!chip.blocks_per_sm)
        chip.blocks_per_sm = usual_blocks_per_sm(chip);
    if (!is_plausible(chip))
        return NULL;
    return format_text("sms=%u\ncompute_major=%u\ncompute_minor=%u\nwarps_per_sm=%u\n"
                       "blocks_per_sm=%u\nregisters_per_sm=%u\nshared_bytes_per_sm=%u\n",
                       chip.sms, chip.major, chip.minor, chip.warps_per_sm, chip.blocks_per_sm,
                       chip.registers_per_sm, chip.shared_bytes_per_sm);
}

static uint32_t stored_limit(const struct catalog *catalog, uint32_t device, const char *name) {
    const char *text = catalog_fact(catalog, 0, device, name);
    unsigned long long value = text ? strtoull(text, NULL, 10) : 0;
    return value <= PLAUSIBLE_LIMIT ? (uint32_t)value : 0;
}

struct chip chip_of(const struct catalog *catalog, uint32_t device) {
    struct chip chip = {
        .sms = stored_limit(catalog, device, "sms"),
        .major = stored_limit(catalog, device, "compute_major"),
        .minor = stored_limit(catalog, device, "compute_minor"),
        .warp_threads = WARP_THREADS,
        .warps_per_sm = stored_limit(catalog, device, "warps_per_sm"),
        .blocks_per_sm = stored_limit(catalog, device, "blocks_per_sm"),
        .registers_per_sm = stored_limit(catalog, device, "registers_per_sm"),
        .shared_bytes_per_sm = stored_limit(catalog, device, "shared_bytes_per_sm"),
    };
    return is_plausible(chip) ? chip : (struct chip){0};
}

static uint32_t round_up(uint32_t value, uint32_t grain) {
    return (value + grain - 1) / grain * grain;
}

/* An SM's registers are split among its schedulers, and a warp's must all come from one. */
static uint32_t blocks_by_registers(const struct chip *chip, struct shape shape, uint32_t warps) {
    uint32_t schedulers = chip->major == 6 && chip->minor == 0 ? 2 : 4;
    uint32_t per_warp = round_up(shape.registers * WARP_THREADS, REGISTER_GRAIN);
    return per_warp ? chip->registers_per_sm / schedulers / per_warp * schedulers / warps
                    : UINT32_MAX;
}

static uint32_t blocks_by_shared_memory(const struct chip *chip, struct shape shape) {
    uint32_t bytes = chip->major >= 8 ? round_up(shape.shared_bytes + RESERVED_SHARED_BYTES, 128)
                                      : round_up(shape.shared_bytes, 256);
    return bytes ? chip->shared_bytes_per_sm / bytes : UINT32_MAX;
}

bool chip_fit(const struct chip *chip, struct shape shape, struct fit *fit) {
    if (!chip->sms || !shape.is_known)
        return false;
    uint32_t warps = MAX((shape.threads + WARP_THREADS - 1) / WARP_THREADS, 1);
    const uint32_t room[] = {[FIT_BY_THREADS] = chip->warps_per_sm / warps,
                             [FIT_BY_BLOCKS] = chip->blocks_per_sm,
                             [FIT_BY_REGISTERS] = blocks_by_registers(chip, shape, warps),
                             [FIT_BY_SHARED_MEMORY] = blocks_by_shared_memory(chip, shape)};
    enum fit_limit tightest = FIT_BY_THREADS;
    for (enum fit_limit limit = FIT_BY_BLOCKS; limit <= FIT_BY_SHARED_MEMORY; limit++)
        tightest = room[limit] < room[tightest] ? limit : tightest;
    /* The kernel ran, so one block did fit. */
    double resident = MAX(room[tightest], 1);
    double supplied = (double)shape.blocks / chip->sms;
    double threads = MIN(resident, supplied) * shape.threads;
    *fit = (struct fit){.coverage = MIN(supplied, 1),
                        .occupancy = MIN(threads / (chip->warps_per_sm * WARP_THREADS), 1),
                        .limit = supplied < resident ? FIT_BY_GRID : tightest};
    return true;
}
