/* Machines that the tests cannot be run on, from their files to the first blocker. */
#include "check.h"
#include "diagnose/list.h"
#include "diagnose/setup/machine_health.h"
#include "probe/checks.h"
#include "util/text.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static void write_file(const char *root, const char *path, const char *text) {
    char *whole = join_path(root, path);
    for (char *slash = whole + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, 0700);
    }
    FILE *file = fopen(whole, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(whole);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* `files` alternates paths and contents. Every machine has a card, and its sound device. */
static void expect_blocker(const char *const *files, const char *driver_facts,
                           const struct diagnosis *diagnosis, const char *in_fix) {
    char root[] = "/tmp/gpuwhy-host-XXXXXX";
    assert_non_null(mkdtemp(root));
    write_file(root, "sys/bus/pci/devices/0/vendor", "0x10de\n");
    write_file(root, "sys/bus/pci/devices/0/class", "0x030200\n");
    write_file(root, "sys/bus/pci/devices/1/vendor", "0x10de\n");
    write_file(root, "sys/bus/pci/devices/1/class", "0x040300\n");
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);
    struct fact_list facts = {0};
    host_describe(root, &facts);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    fact_list_append(&facts, driver_facts, strlen(driver_facts));
    struct survey survey;
    survey_read(&survey, fact_list_text(&facts));
    assert_int_equal(survey.host.cards, 1);
    blocker_list blockers = {0};
    blockers_add(&blockers, SCOPE_MACHINE, &survey, NULL);
    assert_int_equal(blockers.count, 1);
    assert_string_equal(blockers.items[0].diagnosis->id, diagnosis->id);
    struct finding finding = blocker_finding(&survey, blockers.items);
    assert_true(contains(finding.fix, in_fix));
    assert_int_equal(contains(finding.brief, "container"), survey.host.container[0] != '\0');
    finding_free(&finding);
    VEC_FREE(&blockers);
    survey_free(&survey);
    fact_list_free(&facts);
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void test_a_missing_driver_has_a_fix_for_each_kind_of_place(void **state) {
    (void)state;
    static const char ABSENT[] = "driver.state=absent\n";
    clearenv();
    expect_blocker(FILES("sys/module/nouveau/refcnt", "1"), ABSENT, &NO_DRIVER, "Install");
    expect_blocker(FILES(".dockerenv", ""), ABSENT, &NO_DRIVER, "--gpus all");
    expect_blocker(FILES("run/.containerenv", ""), ABSENT, &NO_DRIVER, "--device");
    expect_blocker(FILES(".dockerenv", "", "dev/nvidia0", ""), ABSENT, &NO_DRIVER,
                   "NVIDIA_DRIVER_CAPABILITIES");
    expect_blocker(FILES("dev/nvidia0", ""),
                   "driver.state=absent\ndriver.other_copy=/a/libcuda.so.1\n", &DRIVER_OFF_PATH,
                   "Add /a to");
    setenv("SLURM_JOB_ID", "1", 1);
    expect_blocker(FILES("dev/nvidia0", ""), "driver.state=no_gpu\n", &NO_GPU, "--gres");
    expect_blocker(FILES("dev/nvidia0", ""),
                   "driver.state=no_gpu\nvisible=0\ndriver.unhidden_gpus=0\n", &NO_GPU, "--gres");
}

static struct health health_from(const char *facts) {
    struct checkup checkup;
    checkup_read(&checkup, facts);
    struct health health = health_of(&checkup);
    health_free(&health);
    checkup_free(&checkup);
    return health;
}

static void test_a_quota_and_a_small_shared_memory_are_noticed(void **state) {
    (void)state;
    struct health tight = health_from("driver.gpus=2\ncores.allowed=64\ncores.quota=2500\n"
                                      "shm.bytes=67108864\nshm.free=67108864\n");
    assert_true(tight.usable_cores == 2.5 && tight.lacks_cores && tight.lacks_shared_memory);
    struct health roomy = health_from("driver.gpus=2\ncores.allowed=8\ncores.quota=0\n"
                                      "shm.bytes=8000000000\nshm.free=7000000000\n");
    assert_true(roomy.usable_cores == 8 && !roomy.lacks_cores && !roomy.lacks_shared_memory);
}

/* A recording's facts may be anything. */
static void test_every_blocker_has_words_for_an_empty_survey(void **state) {
    (void)state;
    struct survey survey;
    survey_read(&survey, "visible=\nbuild.0.module=x\ndriver.cuda=99999999999999999999\n=\n\nload");
    for (const struct diagnosis *const *each = DIAGNOSES; *each; each++) {
        if (!(*each)->blocks)
            continue;
        struct finding finding = blocker_finding(&survey, &(struct blocker){*each, survey.builds});
        assert_true(finding.headline[0] && finding.fix[0] && finding.brief[0]);
        assert_non_null(finding.detail);
        finding_free(&finding);
    }
    survey_free(&survey);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_missing_driver_has_a_fix_for_each_kind_of_place),
        cmocka_unit_test(test_a_quota_and_a_small_shared_memory_are_noticed),
        cmocka_unit_test(test_every_blocker_has_words_for_an_empty_survey),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
