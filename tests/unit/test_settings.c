/* The present value of a setting, as a program's text gives it, and what --redact leaves of it. */
#include "diagnose/settings.h"
#include "diagnosis_cases.h"
#include "frameworks/packages.h"
#include "text/redaction.h"
#include "text/style.h"

#include <sys/stat.h>
#include <unistd.h>

/* The words that double a knob, or else `own_name`. */
static struct label doubled(const char *program, enum phase_kind phase, enum knob knob,
                            const char *own_name) {
    char path[] = "/tmp/gpuwhy-test-XXXXXX.py";
    int file = mkstemps(path, 3);
    assert_true(dprintf(file, "%s\n", program) > 0);
    close(file);
    struct catalog catalog;
    catalog_init(&catalog);
    catalog.began_at = INT64_MAX;
    struct frame frame = {.file = (uint32_t)VEC_PUSH(&catalog.strings, format_text("%s", path))};
    VEC_PUSH(&catalog.frames, frame);
    struct device_report device = {.catalog = &catalog, .phase = phase};
    if (knob == KNOB_SAVE_EPOCHS)
        device.drivers = UINT32_MAX; /* only Lightning has it */
    struct evidence evidence = {.device = &device};
    struct finding finding = {0};
    struct label words = own_name ? advise_name_factor(&evidence, &finding, own_name, 2)
                                  : advise_factor(&evidence, &finding, knob, 2);
    if (own_name && style_chosen()->redacts)
        assert_string_not_equal(finding.settings.items->name, own_name);
    VEC_FREE(&finding.settings);
    catalog_free(&catalog);
    unlink(path);
    return words;
}

#define UNKNOWN "times its value"

static void expect_in(struct label words, const char *part) {
    if (!strstr(words.text, part))
        fail_msg("no '%s' in '%s'", part, words.text);
}

TEST(each_phase_has_the_value_of_its_own_loader) {
    static const char *const CASES[][3] = {
        {"a = DataLoader(x, batch_size=16, shuffle=True)\nb = DataLoader(y, batch_size=1)",
         "(now 16)", "(now 1)"},
        {"train_loader = DataLoader(x, batch_size=1_024)\nval_loader = DataLoader(\n  y,\n"
         "  batch_size=1,  # one\n)",
         "(now 1024)", "(now 1)"},
        {"def train_dataloader():\n  return DataLoader(x, batch_size=8)\n"
         "def val_dataloader():\n  return DataLoader(y, batch_size=2)",
         "(now 8)", "(now 2)"},
        {"trainer.fit(M(), DataLoader(S(640), 16), DataLoader(S(160), batch_size=1))", UNKNOWN,
         "(now 1)"},
        {"a = DataLoader(MNIST(train=True), batch_size=8)\n"
         "b = DataLoader(MNIST(train=False), batch_size=4)",
         "(now 8)", "(now 4)"},
        {"def train(batch_size=32):\n  DataLoader(x, batch_size=batch_size)", UNKNOWN, UNKNOWN},
        {"def load(data):\n  return DataLoader(data, batch_size=4)", "(now 4)", "(now 4)"},
        {"a = DataLoader(x, batch_size=64)\nb = DataLoader(y)", "(now 64)", UNKNOWN},
        {"a = DataLoader(x, batch_size=64)\nb = DataLoader(y, batch_size=1)", UNKNOWN, UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_in(doubled(CASES[i][0], PHASE_TRAINING, KNOB_BATCH, NULL), CASES[i][1]);
        expect_in(doubled(CASES[i][0], PHASE_EVALUATION, KNOB_BATCH, NULL), CASES[i][2]);
    }
}

TEST(a_default_needs_the_whole_call_in_sight) {
    static const char *const CASES[][2] = {
        {"loader = DataLoader(data)", "(now 2)"},
        {"a = DataLoader(train)\nb = DataLoader(val, prefetch_factor=8)", "(now 2)"},
        {"from config import loader", UNKNOWN},
        {"from config import loader  # a DataLoader(data)", UNKNOWN},
        {"class Own(DataLoader): pass\nhelp('DataLoader(data)')", UNKNOWN},
        {"loader = DataLoader(\n  data,\n  **options,\n)", UNKNOWN},
        {"add_argument('--read-ahead')\nDataLoader(data, prefetch_factor=args.read_ahead)",
         "in the DataLoader, which is --read-ahead"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_in(doubled(CASES[i][0], PHASE_TRAINING, KNOB_PREFETCH, NULL), CASES[i][1]);
    expect_in(doubled("Trainer()", PHASE_CHECKPOINT, KNOB_SAVE_EPOCHS, NULL), "(now 1)");
    expect_in(doubled("Trainer(callbacks=mine)", PHASE_CHECKPOINT, KNOB_SAVE_EPOCHS, NULL),
              UNKNOWN);
    const char *partial =
        "add('--ahead')\nDataLoader(x, prefetch_factor=args.ahead)\nDataLoader(y)";
    assert_null(strstr(doubled(partial, PHASE_EVALUATION, KNOB_PREFETCH, NULL).text, "--"));
}

TEST(redaction_hides_own_names_and_keeps_the_values) {
    style_chosen()->redacts = true;
    expect_in(doubled("DataLoader(data, batch_size=8)", PHASE_TRAINING, KNOB_BATCH, NULL),
              "batch_size=16 in the DataLoader (now 8)");
    assert_string_equal(doubled("own = 5", PHASE_TRAINING, KNOB_COUNT, "own").text,
                        "the interval in the condition to 10 (now 5)");
    assert_string_equal(doubled("own = 5\nexec(more)", PHASE_TRAINING, KNOB_COUNT, "own").text,
                        "the interval in the condition to 2 times its value");
    style_chosen()->redacts = false;
}

TEST(a_folder_is_examined_once) {
    char root[] = "/tmp/gpuwhy-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    AUTO_FREE char *folder = format_text("%s/timm", root);
    AUTO_FREE char *marker = format_text("%s/__init__.py", folder);
    AUTO_FREE char *other = format_text("%s/other.py", folder);
    assert_int_equal(mkdir(folder, 0700), 0);
    fclose(fopen(marker, "w"));
    assert_string_equal(package_path(marker), "timm/__init__.py");
    assert_int_equal(unlink(marker) | rmdir(folder) | rmdir(root), 0);
    assert_string_equal(package_path(other), "timm/other.py");
}

TEST(the_label_of_a_public_file_is_not_redacted_again) {
    static const char *const FILES[][2] = {
        {"/home/me/dataset.py", "file1.py:7"},
        {"/env/site-packages/timm/data/dataset.py", "timm/data/dataset.py:7"},
        {"/env/site-packages/timm/data/readers/reader.py", "timm/…/reader.py:7"}};
    struct catalog catalog;
    catalog_init(&catalog);
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        uint32_t file = (uint32_t)VEC_PUSH(&catalog.strings, format_text("%s", FILES[i][0]));
        VEC_PUSH(&catalog.frames, (struct frame){.file = file});
    }
    redaction_add_catalog(&catalog);
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        AUTO_FREE char *shown =
            redacted(site_label((struct site){.file = FILES[i][0], .line = 7}).text);
        assert_string_equal(shown, FILES[i][1]);
    }
    catalog_free(&catalog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_phase_has_the_value_of_its_own_loader),
        cmocka_unit_test(a_default_needs_the_whole_call_in_sight),
        cmocka_unit_test(redaction_hides_own_names_and_keeps_the_values),
        cmocka_unit_test(a_folder_is_examined_once),
        cmocka_unit_test(the_label_of_a_public_file_is_not_redacted_again),
    };
    return cmocka_run_group_tests_name("settings", tests, NULL, NULL);
}
