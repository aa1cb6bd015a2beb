#include "diagnosis_cases.h"

static const struct idle_case CASES[] = {
    {"unnamed_output", "binary form", CAUSE_LOGGING, .idle.has_unnamed_files = true},
    {"log_fsync", "drop the fsync", CAUSE_LOGGING, .idle.fsync_ns = IDLE},
    {"blocked_output", "slow reader", CAUSE_LOGGING, .idle = {.place = "pipe", .stalled_ns = IDLE}},
    {"logging_thread", "logging thread", CAUSE_LOGGING, .idle.lock_ns = IDLE},
    {"saving_images", "less compression", CAUSE_LOGGING,
     .stack = SIGNS({"/job/infer.py", "main"}, {"/site-packages/PIL/Image.py", "save"})},
    {"frequent_logging", "log less", .cause = CAUSE_LOGGING},
    {"frequent_checkpoints", "save less often", .cause = CAUSE_CHECKPOINT},
};

TEST(output) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_on_idle_time(&CASES[i]);
    enum library tqdm = 1;
    while (strcmp(library_label(tqdm), "tqdm") != 0)
        tqdm++;
    expect_on_idle_time(&(struct idle_case){"logging_library", "mininterval", CAUSE_LOGGING,
                                            .idle = {.library = tqdm, .library_ns = IDLE}});
    expect_on_idle_time(&(struct idle_case){
        "logging_interval", "logging_steps to 10 times its value", CAUSE_LOGGING,
        .idle = {.library = library_of("/transformers/trainer.py", "log"), .library_ns = IDLE},
        .stack = SIGNS({"/site-packages/transformers/trainer.py", "_inner_training_loop"})});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output),
    };
    return cmocka_run_group_tests_name("output diagnoses", tests, NULL, NULL);
}
