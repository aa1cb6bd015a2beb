#include "check.h"
#include "collect/process/thread_numbers.h"

TEST(endless_threads_share_a_bounded_table_and_live_ones_keep_their_numbers) {
    struct writer writer;
    writer_init(&writer, "job");
    VEC_EXTEND(&writer.catalog.processes, 2);
    struct thread_numbers numbers = {0};
    uint32_t lasting = thread_numbers_get(&numbers, &writer, 1, 1);
    uint32_t reborn = thread_numbers_get(&numbers, &writer, 1, 2);
    thread_numbers_release(&numbers, reborn);
    thread_numbers_revive(&numbers, reborn);
    uint32_t previous = 0;
    for (uint32_t tid = 3; tid < 5 * THREAD_NUMBERS_MAX; tid++) {
        uint32_t number = thread_numbers_get(&numbers, &writer, 1, tid);
        assert_true(number != lasting && number != reborn && number != previous);
        assert_int_equal(writer.catalog.threads.items[number].tid, tid);
        if (previous)
            assert_int_equal(thread_numbers_get(&numbers, &writer, 1, tid - 1), previous);
        thread_numbers_release(&numbers, number);
        previous = number;
    }
    assert_int_equal(writer.catalog.threads.count, THREAD_NUMBERS_MAX);
    assert_true(numbers.by_tid.count <= 2 * (size_t)THREAD_NUMBERS_MAX);
    assert_int_equal(thread_numbers_get(&numbers, &writer, 1, 1), lasting);
    thread_numbers_free(&numbers);
    writer_free(&writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_threads_share_a_bounded_table_and_live_ones_keep_their_numbers)};
    return cmocka_run_group_tests_name("thread_numbers", tests, NULL, NULL);
}
