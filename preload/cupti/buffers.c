#include "cupti/buffers.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define BUFFER_BYTES (1U << 20)
#define BUFFER_COUNT_MAX 512U
/* CUPTI may keep an idle thread's empty buffer for good. After this long it stops counting. */
#define EMPTY_BUFFER_PATIENCE (5 * SECOND)

static struct {
    uint8_t *_Atomic memory;
    _Atomic uint64_t held_since; /* 0 while free */
} buffers[BUFFER_COUNT_MAX];

static uint8_t *spare;
static _Atomic bool ever_requested;

static uint8_t *map_buffer(void) {
    void *memory =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool buffers_prepare(void) {
    spare = map_buffer();
    return spare != NULL;
}

static uint8_t *claim_buffer(void) {
    uint64_t now = now_ns();
    for (size_t i = 0; i < BUFFER_COUNT_MAX; i++) {
        uint64_t unheld = 0;
        if (!atomic_compare_exchange_strong(&buffers[i].held_since, &unheld, now))
            continue;
        if (!buffers[i].memory)
            buffers[i].memory = map_buffer();
        if (buffers[i].memory)
            return buffers[i].memory;
        buffers[i].held_since = 0;
        break;
    }
    return spare;
}

void buffers_request(uint8_t **buffer, size_t *size, size_t *record_limit) {
    ever_requested = true;
    *buffer = claim_buffer();
    *size = BUFFER_BYTES;
    *record_limit = 0;
}

bool buffers_is_spare(const uint8_t *buffer) {
    return buffer == spare;
}

bool buffers_release(const uint8_t *buffer) {
    for (size_t i = 0; buffer && i < BUFFER_COUNT_MAX; i++) {
        if (buffers[i].memory == buffer) {
            memset(buffers[i].memory, 0, sizeof(uint32_t));
            buffers[i].held_since = 0;
            return true;
        }
    }
    return buffer && buffers_is_spare(buffer);
}

bool buffers_ever_requested(void) {
    return ever_requested;
}

uint64_t buffers_watermark(uint64_t now) {
    uint64_t watermark = now;
    for (size_t i = 0; i < BUFFER_COUNT_MAX; i++) {
        uint64_t since = buffers[i].held_since;
        const uint8_t *memory = buffers[i].memory;
        if (!since)
            continue;
        if (memory && load_u32(memory, 0) == 0 && since + EMPTY_BUFFER_PATIENCE < now)
            since = now - EMPTY_BUFFER_PATIENCE;
        if (since < watermark)
            watermark = since;
    }
    return watermark;
}
