/* What is read from the text of a user's program. */
#include "check.h"
#include "explain/code/python_source.h"
#include "util/map.h"

static const char PROGRAM[] =
    "interval = 10  # steps\n"
    "# workers = 9\n"
    "class Crop(Base):\n"
    "    def forward(self):\n"
    "        if self.step % args.save_every == 0 and is_main:\n"
    "            for batch in loader:\n"
    "                if verbose:\n"
    "                    print('%d' % batch)\n"
    "        rest()\n"
    "train(workers=2, mode='max', size=n * 2, epochs=None, max_workers=3)\n"
    "test(workers = 2, mode=\"min\")\n"
    "if workers == 4 or step % 100 == 0:\n"
    "\tsave()";

TEST(a_line_has_its_class_and_the_interval_that_guards_it) {
    assert_string_equal(python_class_at(PROGRAM, 8).text, "Crop");
    assert_string_equal(python_class_at(PROGRAM, 10).text, "");
    assert_string_equal(python_interval_at(PROGRAM, 8).text, "save_every");
    assert_string_equal(python_interval_at(PROGRAM, 9).text, "");
    assert_string_equal(python_interval_at(PROGRAM, 13).text, "100");
    assert_string_equal(python_interval_at(PROGRAM, 99).text, "");
}

TEST(a_value_is_known_only_where_it_is_plain_and_the_same_everywhere) {
    static const struct {
        const char *name;
        unsigned places;
        const char *value; /* NULL if it is not known */
    } CASES[] = {{"interval", 1, "10"}, {"workers", 2, "2"}, {"epochs", 1, "None"},
                 {"mode", 2, NULL},     {"size", 1, NULL},   {"step", 0, ""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct given given = {0};
        python_find_given(PROGRAM, CASES[i].name, &given);
        assert_int_equal(given.places, CASES[i].places);
        assert_int_equal(given.varies, !CASES[i].value);
        assert_int_equal(given.is_assigned, i == 0);
        if (CASES[i].value)
            assert_string_equal(given.value.text, CASES[i].value);
    }
}

static void expect_plain_word(struct label label) {
    assert_true(strlen(label.text) <= 62);
    assert_null(strpbrk(label.text, " \n\033%"));
}

/* Each text is in a block of its own length, so that the sanitizer sees a read past its end. */
TEST(any_text_yields_only_plain_words) {
    static const char *const PIECES[] = {"\n", "    ", "\t",   "if ",  "class ", "def ", "%", " % ",
                                         "x",  "=",    "'",    "\"",   "#",      ".",    "7", ",",
                                         ")",  "\r",   "\033", "\xff", "True",   "x="};
    for (uint64_t seed = 0; seed < 20000; seed++) {
        char text[256] = "";
        char *end = text;
        for (uint64_t i = 0; i < seed % 30; i++)
            end = stpcpy(end, PIECES[hash_words(seed, i) % COUNT_OF(PIECES)]);
        AUTO_FREE char *source = copy_bytes(text, strlen(text) + 1);
        struct given given = {0};
        python_find_given(source, "x", &given);
        expect_plain_word(given.value);
        expect_plain_word(python_class_at(source, (uint32_t)seed % 4));
        expect_plain_word(python_interval_at(source, (uint32_t)seed % 4));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_has_its_class_and_the_interval_that_guards_it),
        cmocka_unit_test(a_value_is_known_only_where_it_is_plain_and_the_same_everywhere),
        cmocka_unit_test(any_text_yields_only_plain_words),
    };
    return cmocka_run_group_tests_name("python source", tests, NULL, NULL);
}
