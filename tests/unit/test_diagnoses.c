/* The diagnoses of jobs that give the GPU no work. */
#include "diagnose/list.h"
#include "diagnose/setup/blockers.h"
#include "diagnosis_cases.h"

TEST(hangs) {
    static const struct {
        const char *id;
        const char *in_fix;
        bool gpu_has_work;
        uint8_t call;
    } CASES[] = {{"hang_on_gpu", "a collective", true, CALL_SYNC},
                 {"hang_in_wait", "should have ended", false, CALL_WAIT},
                 {"hang_in_code", "a loop", false, 0}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct report report = {0};
        struct hang hang = {.ns = SECOND, .gpu_has_work = CASES[i].gpu_has_work};
        VEC_PUSH(&hang.threads, (struct stuck_thread){
                                    .name = "", .call = "", .target = "", .kind = CASES[i].call});
        VEC_PUSH(&report.hangs, hang);
        expect_only(&report, CASES[i].id, CASES[i].in_fix);
    }
}

TEST(unused_gpu) {
    static const struct {
        const char *id;
        const char *in_fix;
        const char *facts;
        struct build build;
    } CASES[] = {
        {"cpu_build", "pip install torch", "", .build.kind = BUILD_CPU},
        {"missing_library",
         "--force-reinstall",
         "",
         {.kind = BUILD_CUDA, .fault.kind = FAULT_MISSING}},
        {"stub_driver", "LD_PRELOAD",
         .facts = "driver.state=stub\ndriver.other_copy=/a/libcuda.so.1\n"},
        {"driver_off_path", "Add /a to",
         .facts =
             "driver.state=absent\ndriver.other_copy=/a/libcuda.so.1\nhost.has_device_files=1\n"},
        {"no_driver", "driver", .facts = "driver.state=absent\n"},
        {"broken_driver", "dmesg", .facts = "driver.state=failed\n"},
        {"no_gpu", "nvidia-smi", .facts = "driver.state=no_gpu\nhost.cards=1\n"},
        {"driver_too_old",
         "release 580",
         "driver.cuda=12020\n",
         {.kind = BUILD_CUDA, .cuda = "13.0"}},
        {"hidden_gpus", "Unset", .facts = "visible=\n"},
        {"jax_platforms",
         "set it to cuda",
         "jax_platforms=cpu\n",
         {.module = "jax", .kind = BUILD_CUDA}},
        {"unopened_library",
         "--force-reinstall",
         "",
         {.kind = BUILD_CUDA, .fault = {FAULT_MISSING, .is_opened_late = true}}},
        {"never_asked", "model.to('cuda')", .facts = "job.has_started_cuda=1\n"},
        {"unexplained_unused", "gpuwhy doctor", .facts = ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct setup_check *check = allocate(sizeof *check);
        char *facts = format_text("%sbuild.0.module=%s\n", CASES[i].facts,
                                  CASES[i].build.module ? CASES[i].build.module : "torch");
        survey_read(&check->survey, facts);
        free(facts);
        struct build *build = check->survey.builds;
        build->kind = CASES[i].build.kind;
        build->cuda = CASES[i].build.cuda ? CASES[i].build.cuda : "";
        build->fault.kind = CASES[i].build.fault.kind;
        build->fault.is_opened_late = CASES[i].build.fault.is_opened_late;
        check->build = build;
        blockers_find(check);
        assert_int_equal(check->blockers.count, 1);
        expect_only(&(struct report){.verdict = VERDICT_UNUSED, .unused.check = check}, CASES[i].id,
                    CASES[i].in_fix);
    }
}

/* Looking one up relies on this. */
TEST(each_choice_ends_with_one_diagnosis_that_always_applies) {
    for (enum diagnosis_scope scope = SCOPE_IDLE; scope <= SCOPE_UNUSED; scope++) {
        if (scope == SCOPE_MACHINE || scope == SCOPE_BUILD)
            continue;
        for (enum cause cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++) {
            const struct diagnosis *last = NULL;
            for (const struct diagnosis *const *each = DIAGNOSES; *each; each++) {
                if ((*each)->scope != scope ||
                    (scope == SCOPE_IDLE && !((*each)->causes & CAUSE_BIT(cause))))
                    continue;
                assert_true(!last || last->applies);
                last = *each;
            }
            assert_true(last && !last->applies &&
                        (scope != SCOPE_IDLE || (last->label && last->headline && last->fix)));
        }
    }
}

TEST(none_has_members_that_its_scope_would_ignore) {
    for (const struct diagnosis *const *each = DIAGNOSES; *each; each++) {
        const struct diagnosis *it = *each;
        assert_true(it->scope == SCOPE_IDLE || !(it->change || it->step_after || it->causes));
        assert_true(!it->could_overlap || !it->applies);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_has_members_that_its_scope_would_ignore),
        cmocka_unit_test(hangs),
        cmocka_unit_test(unused_gpu),
        cmocka_unit_test(each_choice_ends_with_one_diagnosis_that_always_applies),
    };
    return cmocka_run_group_tests_name("diagnoses", tests, NULL, NULL);
}
