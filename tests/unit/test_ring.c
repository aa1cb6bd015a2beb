#include "check.h"
#include "collect/process/ring_reader.h"
#include "ring_producer.h"

#include <pthread.h>
#include <sched.h>

#define CAPACITY 4096U
#define RECORDS 200000U

static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz";

struct channel {
    struct ring ring;
    _Alignas(8) uint8_t data[CAPACITY];
    uint64_t received;
};

static const char *text_for(uint64_t number) {
    return LETTERS + number % sizeof LETTERS;
}

static bool send_number(struct channel *channel, uint64_t number) {
    return produce_text(&channel->ring, channel->data, CAPACITY, number, text_for(number));
}

static void check_record(void *context, const struct record_header *record, size_t bytes) {
    struct channel *channel = context;
    assert_int_equal(((const struct record_text *)record)->key, channel->received);
    assert_string_equal(record_text_of(record, bytes), text_for(channel->received));
    channel->received++;
}

static bool drain(struct channel *channel) {
    return ring_drain(&channel->ring, channel->data, CAPACITY, check_record, channel);
}

TEST(a_full_ring_refuses_and_keeps_what_it_has) {
    struct channel channel = {0};
    uint64_t sent = 0;
    for (int round = 0; round < 20; round++) {
        uint64_t before = sent;
        while (send_number(&channel, sent))
            sent++;
        assert_true(sent - before > 50);
        assert_true(drain(&channel));
        assert_int_equal(channel.received, sent);
    }
}

static void *send_all(void *channel) {
    for (uint64_t number = 0; number < RECORDS; number++)
        while (!send_number(channel, number))
            sched_yield();
    return NULL;
}

TEST(records_cross_between_threads_whole_and_in_order) {
    static struct channel channel;
    pthread_t producer;
    assert_int_equal(pthread_create(&producer, NULL, send_all, &channel), 0);
    while (channel.received < RECORDS) {
        assert_true(drain(&channel));
        sched_yield();
    }
    pthread_join(producer, NULL);
}

TEST(a_corrupt_ring_is_skipped_and_then_usable) {
    struct channel channel = {0};
    assert_true(send_number(&channel, 0));
    ((struct record_header *)channel.data)->words = UINT16_MAX;
    assert_false(drain(&channel));
    assert_true(send_number(&channel, 0));
    assert_true(drain(&channel));
    assert_int_equal(channel.received, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_ring_refuses_and_keeps_what_it_has),
        cmocka_unit_test(records_cross_between_threads_whole_and_in_order),
        cmocka_unit_test(a_corrupt_ring_is_skipped_and_then_usable),
    };
    return cmocka_run_group_tests_name("ring", tests, NULL, NULL);
}
