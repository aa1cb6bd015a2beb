#include "check.h"
#include "read/kineto/decimal.h"

#include <string.h>

static void expect_number(const char *text, int shift, int64_t expected) {
    int64_t value = -1;
    assert_true(decimal_parse(text, strlen(text), shift, &value));
    assert_int_equal(value, expected);
}

TEST(every_digit_of_a_time_since_1970_is_kept) {
    expect_number("1712345678901234.567", 3, 1712345678901234567);
    expect_number("1.712345678901234567e15", 3, 1712345678901234567);
    expect_number("1712345678901234567E-3", 3, 1712345678901234567);
    expect_number(" -12. ", 3, -12000);
    expect_number("+.5", 3, 500);
}

TEST(halves_round_to_even) {
    expect_number("0.0005", 3, 0);
    expect_number("0.0015", 3, 2);
    expect_number("0.00250000000000000000001", 3, 3);
    expect_number("5e-5", 3, 0);
}

TEST(huge_exponents_take_no_time) {
    expect_number("0e99999999999999999999", 0, 0);
    expect_number("1e-99999999999999999999", 0, 0);
}

TEST(what_is_no_number_or_too_large_is_refused) {
    const char *const texts[] = {"", "-", ".", "1e", "1.2.3", "0x10", "NaN", "1e19", "1 2"};
    int64_t value = 0;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(decimal_parse(texts[i], strlen(texts[i]), 0, &value));
    expect_number("4611686018427387903", 0, DECIMAL_MAX);
    assert_false(decimal_parse("4611686018427387904", 19, 0, &value));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_digit_of_a_time_since_1970_is_kept),
        cmocka_unit_test(halves_round_to_even),
        cmocka_unit_test(huge_exponents_take_no_time),
        cmocka_unit_test(what_is_no_number_or_too_large_is_refused),
    };
    return cmocka_run_group_tests_name("decimal", tests, NULL, NULL);
}
