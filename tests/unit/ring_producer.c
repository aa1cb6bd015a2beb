#include "ring_producer.h"

#include "ring.h"

bool produce_text(struct ring *ring, void *data, uint64_t capacity, uint64_t key,
                  const char *text) {
    struct ring_writer writer = {ring, data, capacity, 0};
    return ring_write_text(&writer, RECORD_NAME, key, text, strlen(text));
}
