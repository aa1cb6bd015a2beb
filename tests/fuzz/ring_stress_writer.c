#include "ring_stress.h"

#include "ring.h"

#include <sched.h>
#include <stdlib.h>

void offer_records(struct channel *channel, uint64_t count) {
    struct ring_writer writer = {
        .ring = &channel->ring, .data = (char *)channel->data, .capacity = channel->capacity};
    char *text = malloc(channel->capacity);
    if (!text)
        abort();
    for (; count; count--) {
        uint64_t number = channel->offered++;
        size_t length = length_of(channel, number);
        for (size_t i = 0; i < length; i++)
            text[i] = letter_of(number, i);
        while (!ring_write_text(&writer, RECORD_NAME, number, text, length)) {
            sched_yield();
            if (!channel->is_patient) {
                channel->dropped++;
                break;
            }
        }
    }
    free(text);
}
