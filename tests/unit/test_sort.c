#include "check.h"
#include "util/vec.h"

struct item {
    uint64_t key;
    size_t place;
};

static int compare_keys(const void *left, const void *right) {
    return COMPARE(((const struct item *)left)->key, ((const struct item *)right)->key);
}

static int compare_fully(const void *left, const void *right) {
    int order = compare_keys(left, right);
    return order ? order
                 : COMPARE(((const struct item *)left)->place, ((const struct item *)right)->place);
}

TEST(it_agrees_with_qsort_and_is_stable) {
    uint64_t seed = 1;
    for (int round = 0; round < 600; round++) {
        VEC(struct item) items = {0};
        size_t count = 1 + next_random(&seed, round % 2 ? 20 : 3000);
        uint64_t disorder = 1ULL << next_random(&seed, 13);
        for (size_t i = 0; i < count; i++) {
            uint64_t trend = round % 3 == 0 ? i : round % 3 == 1 ? count - i : i % 500;
            VEC_PUSH(&items, (struct item){trend + next_random(&seed, disorder), i});
        }
        struct item *expected = copy_bytes(items.items, count * sizeof *expected);
        qsort(expected, count, sizeof *expected, compare_fully);
        VEC_SORT(&items, compare_keys);
        assert_memory_equal(items.items, expected, count * sizeof *expected);
        free(expected);
        VEC_FREE(&items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_agrees_with_qsort_and_is_stable)};
    return cmocka_run_group_tests_name("sort", tests, NULL, NULL);
}
