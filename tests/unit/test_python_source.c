/* What is read from the text of a user's program. */
#include "check.h"
#include "explain/code/python_given.h"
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
        struct givens givens = {0};
        python_find_given(PROGRAM, CASES[i].name, NULL, &givens);
        struct given given = givens.all;
        assert_int_equal(given.places, CASES[i].places);
        assert_int_equal(given.varies, !CASES[i].value);
        assert_int_equal(given.is_assigned, i == 0);
        if (CASES[i].value)
            assert_string_equal(given.value.text, CASES[i].value);
    }
}

TEST(an_interval_is_a_whole_operand_that_has_no_say_in_training) {
    static const char *const CASES[][2] = {
        {"\nif step % 1_000 == 0:\n  log()", "1000"},
        {"\nif not step % 1e3:\n  log()", "1000"},
        {"if (ready and\n    step % self.cfg.every == 0):\n  log()", "every"},
        {"\nif step % len(loader) == 0:\n  log()", ""},
        {"\nif step % cfg['every'] == 0:\n  log()", ""},
        {"\nif step % 10 ** 3 == 0:\n  log()", ""},
        {"\nif step % 10 != 0:\n  log()", ""},
        {"\n\nif verbose: log(step % 10)", ""},
        {"\nif (step + 1) % args.gradient_accumulation_steps == 0:\n  log()", ""},
        {"\nif step % 4 == 0:\n  log()\n  optimizer.step()", ""},
        {"if step % 4 == 0:\n  if step % 20 == 0:\n    log()\n  optimizer.step()", "20"},
        {"\nif rank % 8 == 0:\n  log()", ""},
        {"\nif rank % 8 == 0 and step % 50 == 0:\n  log()", "50"},
        {"if step % 50 == 0:\n  if get_rank() % 8 == 0:\n    log()", "50"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(python_interval_at(CASES[i][0], 3).text, CASES[i][1]);
}

TEST(only_the_start_of_a_command_names_a_program) {
    static const char *const CASES[][2] = {
        {"out = subprocess.check_output(['./nvidia-smi', '-q'])", "nvidia-smi"},
        {"os.system(f'rsync {a} {b}')", "rsync"},
        {"line = ['du', '-s']\nsize = int(subprocess.check_output(line))", "du"},
        {"proc.communicate(input='s3cret')", ""},
        {"subprocess.run([CLI, 'tok123'])", ""},
        {"line = [CLI, 'tok123']\nsubprocess.run(line)", ""},
        {"key = 's3cret'\nproc.communicate(key)", ""},
        {"results['s3cret'] = os.system('ls')", ""},
        {"os.system('TOKEN=abc/def upload')", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        statement_list statements = python_statements(CASES[i][0]);
        assert_string_equal(python_program_of(&statements, statements.count - 1).text, CASES[i][1]);
        statements_free(&statements);
    }
}

static void expect_plain_word(struct label label) {
    assert_true(strlen(label.text) <= 62);
    assert_null(strpbrk(label.text, " \n\033%"));
}

/* Each text is in a block of its own length, so that the sanitizer sees a read past its end. */
TEST(any_text_yields_only_plain_words) {
    static const char *const PIECES[] = {
        "\n", "    ", "\t", "if ", "class ", "def ", "%",    " % ",  "x",  "=", "'",  "\"",  "#",
        ".",  "7",    ",",  ")",   "\r",     "\033", "\xff", "True", "x=", "(", "\\", "--x", "**"};
    for (uint64_t seed = 0; seed < 20000; seed++) {
        char text[256] = "";
        char *end = text;
        for (uint64_t i = 0; i < seed % 30; i++)
            end = stpcpy(end, PIECES[hash_words(seed, i) % COUNT_OF(PIECES)]);
        AUTO_FREE char *source = copy_bytes(text, strlen(text) + 1);
        struct givens givens = {0};
        python_find_given(source, "x", "x", &givens);
        expect_plain_word(givens.all.value);
        expect_plain_word(givens.all.flag);
        expect_plain_word(python_class_at(source, (uint32_t)seed % 4));
        expect_plain_word(python_interval_at(source, (uint32_t)seed % 4));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_has_its_class_and_the_interval_that_guards_it),
        cmocka_unit_test(a_value_is_known_only_where_it_is_plain_and_the_same_everywhere),
        cmocka_unit_test(an_interval_is_a_whole_operand_that_has_no_say_in_training),
        cmocka_unit_test(only_the_start_of_a_command_names_a_program),
        cmocka_unit_test(any_text_yields_only_plain_words),
    };
    return cmocka_run_group_tests_name("python source", tests, NULL, NULL);
}
