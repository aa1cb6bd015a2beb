/* For ThreadSanitizer: one reader drains several rings, as the collector does, while short-lived
 * threads take turns at writing each. Only the ring's own ordering protects the records. */
#include "ring_stress.h"

#include "collect/process/ring_reader.h"
#include "require.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { CHANNELS = 6, SMALLEST_CAPACITY = 256, OWNERS = 20, RECORDS_PER_OWNER = 1000 };

static struct channel channels[CHANNELS];
static atomic_int channels_open = CHANNELS;

static void *own_ring(void *channel) {
    offer_records(channel, RECORDS_PER_OWNER);
    return NULL;
}

static void *hand_ring_on(void *channel) {
    for (int i = 0; i < OWNERS; i++) {
        pthread_t owner;
        REQUIRE(pthread_create(&owner, NULL, own_ring, channel) == 0);
        REQUIRE(pthread_join(owner, NULL) == 0);
    }
    channels_open--;
    return NULL;
}

static void check_record(void *context, const struct record_header *record, size_t bytes) {
    struct channel *channel = context;
    uint64_t number = ((const struct record_text *)record)->key;
    const char *text = record_text_of(record, bytes);
    size_t length = length_of(channel, number);
    REQUIRE(record->type == RECORD_NAME && number >= channel->next_number);
    REQUIRE(strlen(text) == length);
    for (size_t i = 0; i < length; i++)
        REQUIRE(text[i] == letter_of(number, i));
    channel->next_number = number + 1;
    channel->received++;
}

static void drain_all(void) {
    for (struct channel *each = channels; each < channels + CHANNELS; each++)
        REQUIRE(ring_drain(&each->ring, each->data, each->capacity, check_record, each));
}

int main(void) {
    pthread_t threads[CHANNELS];
    for (int i = 0; i < CHANNELS; i++) {
        channels[i].capacity = SMALLEST_CAPACITY << (i / 2 * 3);
        channels[i].data = malloc(channels[i].capacity);
        channels[i].is_patient = i % 2;
        REQUIRE(channels[i].data);
        REQUIRE(pthread_create(&threads[i], NULL, hand_ring_on, &channels[i]) == 0);
    }
    while (channels_open) {
        drain_all();
        sched_yield();
    }
    drain_all();
    uint64_t received = 0;
    uint64_t dropped = 0;
    for (int i = 0; i < CHANNELS; i++) {
        REQUIRE(pthread_join(threads[i], NULL) == 0);
        REQUIRE(channels[i].received + channels[i].dropped == OWNERS * RECORDS_PER_OWNER);
        received += channels[i].received;
        dropped += channels[i].dropped;
        free(channels[i].data);
    }
    printf("ring stress: %" PRIu64 " records arrived whole and in order, and %" PRIu64
           " were refused\n",
           received, dropped);
    return 0;
}
