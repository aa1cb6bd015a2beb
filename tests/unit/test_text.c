#include "check.h"
#include "text/units.h"
#include "text/width.h"
#include "util/text.h"

#define BAD "\xef\xbf\xbd"

static void expect_text(char *actual, const char *expected) {
    assert_string_equal(actual, expected);
    free(actual);
}

TEST(only_invalid_utf8_is_replaced) {
    expect_text(valid_utf8("数据\n\xf0\x9f\x98\x80"), "数据\n\xf0\x9f\x98\x80");
    expect_text(valid_utf8("a\xffz"), "a" BAD "z");
    expect_text(valid_utf8("\xe6\x95"), BAD BAD);                 /* cut short */
    expect_text(valid_utf8("\xc0\xaf"), BAD BAD);                 /* overlong */
    expect_text(valid_utf8("\xed\xa0\x80"), BAD BAD BAD);         /* a surrogate */
    expect_text(valid_utf8("\xf4\x90\x80\x80"), BAD BAD BAD BAD); /* past the last character */
}

TEST(no_control_character_reaches_a_terminal) {
    expect_text(printable("\x1b[2J\xc2\x9bé"), BAD "[2J" BAD "é");
}

TEST(widths_are_those_of_a_terminal) {
    assert_int_equal(padding_for("数据é", 10), 5);
    assert_int_equal(padding_for("⚡", 10), 8);
    assert_int_equal(padding_for("e\u0301ที่", 10), 8); /* combining marks */
    assert_int_equal(padding_for("µ×…“\xff", 10), 5);
    assert_int_equal(bytes_within("a数据", 4), strlen("a数"));
}

TEST(only_mangled_names_are_demangled) {
    expect_text(demangle("_ZN2at4fillEi"), "at::fill(int)");
    expect_text(demangle("f"), "f");
    expect_text(demangle("_Z"), "_Z");
}

TEST(figures_get_a_fitting_unit) {
    assert_string_equal(duration_label(999600).text, "1.0 ms");
    assert_string_equal(duration_label(372e6).text, "372 ms");
    assert_string_equal(bytes_label(12).text, "12 B");
    assert_string_equal(percent_label(7, 1000).text, "0.7%");
    assert_string_equal(quantity_label(1, NOUN_WRITE).text, "1 write");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_invalid_utf8_is_replaced),
        cmocka_unit_test(no_control_character_reaches_a_terminal),
        cmocka_unit_test(widths_are_those_of_a_terminal),
        cmocka_unit_test(only_mangled_names_are_demangled),
        cmocka_unit_test(figures_get_a_fitting_unit),
    };
    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
