/* The writing side of a ring. It never waits: a record that does not fit is refused. */
#ifndef GPUWHY_RING_H
#define GPUWHY_RING_H

#include "base.h"
#include "format.h"

struct ring_writer {
    struct ring *ring;
    char *data;
    uint64_t capacity;
    uint64_t reserved_head;
};

/* Returns room for a record, to be filled and then published with ring_commit, or NULL. */
static inline void *ring_reserve(struct ring_writer *writer, enum record_type type, size_t bytes) {
    uint64_t size = (bytes + 7) & ~(uint64_t)7;
    uint64_t head = atomic_load_explicit(&writer->ring->head, memory_order_relaxed);
    uint64_t tail = atomic_load_explicit(&writer->ring->tail, memory_order_acquire);
    uint64_t offset = head & (writer->capacity - 1);
    uint64_t padding = offset + size > writer->capacity ? writer->capacity - offset : 0;
    if (UNLIKELY(head + padding + size - tail > writer->capacity))
        return NULL;
    if (UNLIKELY(padding)) {
        *(struct record_header *)(writer->data + offset) = (struct record_header){RECORD_PAD, 0};
        offset = 0;
    }
    struct record_header *header = (struct record_header *)(writer->data + offset);
    *header = (struct record_header){(uint16_t)type, (uint16_t)(size / 8)};
    writer->reserved_head = head + padding + size;
    return header;
}

static inline void ring_commit(struct ring_writer *writer) {
    atomic_store_explicit(&writer->ring->head, writer->reserved_head, memory_order_release);
}

/* Starts to fetch what the next record will touch, so that other work can overlap the wait. */
static inline void ring_prefetch(const struct ring_writer *writer) {
    const char *room = writer->data + (writer->reserved_head & (writer->capacity - 1));
    __builtin_prefetch(writer->ring);
    __builtin_prefetch(&writer->ring->tail);
    __builtin_prefetch(room + sizeof(struct record_call) - 1);
}

/* Writes a fixed-size record, whose own header is ignored. */
static inline bool ring_write(struct ring_writer *writer, enum record_type type, const void *record,
                              size_t bytes) {
    char *room = ring_reserve(writer, type, bytes);
    if (!room)
        return false;
    const size_t skip = sizeof(struct record_header);
    memcpy(room + skip, (const char *)record + skip, bytes - skip);
    ring_commit(writer);
    return true;
}

static inline bool ring_write_text(struct ring_writer *writer, enum record_type type, uint64_t key,
                                   const char *text, size_t length) {
    struct record_text *record = ring_reserve(writer, type, sizeof *record + length);
    if (!record)
        return false;
    record->length = (uint32_t)length;
    record->key = key;
    memcpy(record + 1, text, length);
    ring_commit(writer);
    return true;
}

#endif
