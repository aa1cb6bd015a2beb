#include "collect/process/ring_reader.h"

#define RECORD_BYTES_MAX (UINT16_MAX * 8U)
#define ZERO_TAIL 128U
#define PREFETCH_DISTANCE 1024U

bool ring_drain(struct ring *ring, const uint8_t *data, uint64_t capacity, record_handler handle,
                void *context) {
    static _Alignas(8) uint8_t copy[RECORD_BYTES_MAX + ZERO_TAIL];
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    /* A store would take the line from the writer, and most rings are idle. */
    if (head == tail)
        return true;
    bool sound = head - tail <= capacity && tail % 8 == 0;
    while (sound && tail != head) {
        uint64_t offset = tail & (capacity - 1);
        /* Only what is published, or the writer would have to take the memory back. */
        if (head - tail > PREFETCH_DISTANCE)
            __builtin_prefetch(data + ((tail + PREFETCH_DISTANCE) & (capacity - 1)));
        struct record_header header;
        memcpy(&header, data + offset, sizeof header);
        uint64_t bytes = header.type == RECORD_PAD ? capacity - offset : header.words * 8ULL;
        sound = bytes > 0 && bytes <= head - tail && bytes <= capacity - offset;
        if (sound && header.type != RECORD_PAD) {
            memcpy(copy, data + offset, bytes);
            memset(copy + bytes, 0, ZERO_TAIL);
            handle(context, (const struct record_header *)copy, bytes);
        }
        tail += bytes;
    }
    atomic_store_explicit(&ring->tail, head, memory_order_release);
    return sound;
}

const char *record_text_of(const struct record_header *record, size_t bytes) {
    struct record_text *text = (struct record_text *)record;
    if (sizeof *text + text->length > bytes)
        return "";
    char *characters = (char *)(text + 1);
    characters[text->length] = '\0';
    return characters;
}

uint32_t add_bounded_string(struct writer *writer, const char *text, size_t limit) {
    AUTO_FREE char *copy = copy_bytes(text, strnlen(text, limit));
    return writer_string(writer, copy);
}
