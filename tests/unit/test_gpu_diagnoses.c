#include "diagnose/findings.h"
#include "diagnosis_cases.h"

#define REPLICATE                                                                                  \
    { "/site-packages/torch/nn/parallel/replicate.py", "replicate" }

static const struct idle_case RANK_CASES[] = {
    {"data_parallel", "replace nn.DataParallel", CAUSE_LAUNCH,
     .stack = SIGNS({"train.py", "main"}, REPLICATE)},
    {"data_parallel", "first try one GPU", CAUSE_LAUNCH,
     .steady.kernels = {.ns = 20 * MILLISECOND, .count = 1000},
     .stack = SIGNS({"train.py", "main"}, REPLICATE)},
    {"data_parallel", "start the same script", CAUSE_LAUNCH,
     .stack = SIGNS({"/site-packages/transformers/trainer.py", "training_step"}, REPLICATE)},
    {"other_gpu", "if the model fits", CAUSE_PEER_WAIT, .idle.other_gpu_ns = IDLE},
    {"other_gpu", "the whole model fits", CAUSE_PEER_WAIT, .idle.other_gpu_ns = IDLE,
     .exchange.siblings = {.count = 2, .fit_on_one = true, .used_bytes = 1e9, .card_bytes = 4e10}},
    {"other_gpu", "FSDP", CAUSE_PEER_WAIT, .idle.other_gpu_ns = IDLE,
     .exchange.siblings = {.count = 2, .used_bytes = 7e10, .card_bytes = 4e10}},
    {"host_exchange", "overlap the exchange", .cause = CAUSE_PEER_WAIT},
    {"rank_evaluates_alone", "share the evaluation", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_BY_EVALUATING}},
    {"slow_rank_kernels", "even out", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_BY_KERNELS}},
    {"rank_starts_late", "several steps", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_FROM_START}},
    {"late_rank", "compare this rank", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_UNEXPLAINED}},
    {"pipeline_bubbles", "micro-batches", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .is_in_pipeline = true}},
    {"uneven_work", "by length", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .uneven_share = 0.3}},
    {"ranks_take_turns", "equally long", CAUSE_PEER_WAIT, .exchange.waiting_ns = MS},
};

TEST(ranks) {
    for (size_t i = 0; i < COUNT_OF(RANK_CASES); i++)
        expect_on_idle_time(&RANK_CASES[i]);
}

TEST(gpus) {
    static const struct {
        const char *id;
        const char *in_fix;
        struct card card;
        struct fill fill;
        uint32_t ranks_on_card;
        size_t idle_cards;
    } CASES[] = {
        {"visible_devices_changed", "command line", .card.choice.ignored_value = "1",
         .idle_cards = 1},
        {"invalid_visible_entry", "that entry",
         .card.choice = {.visible = "0,x", .problem = VISIBLE_MALFORMED, .bad_entry = "x"}},
        {"ranks_share_gpu", "its own GPU", .ranks_on_card = 2, .idle_cards = 1},
        {"unused_gpus", "torchrun", .idle_cards = 1},
        {"uneven_data_parallel", "DistributedDataParallel",
         .card.choice = {.busy_share = 0.6, .lightest_share = 0.3}},
        {"shared_gpu", "a free card", .card.sharing = {.sign = SHARING_BY_PID, .other_load = 0.5}},
        {"throttled", "fans", .card.slowed[THROTTLE_THERMAL] = {{true, 0.5}, SECOND, 900}},
        {"underfilled", "108 blocks",
         .fill = {.sms = 108,
                  .busy_share = 0.9,
                  .narrow_share = 0.5,
                  .narrowest_share = 0.5,
                  .narrowest.name = "scale"}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct card_use use = {.uuid = "01234567", .ranks = CASES[i].ranks_on_card};
        struct report report = {.placement = {.idle_cards = CASES[i].idle_cards,
                                              .most_crowded = use.ranks ? &use : NULL}};
        struct device_report *device = add_device(&report, (struct period_summary){0});
        device->card = CASES[i].card;
        device->fill = CASES[i].fill;
        expect_only(&report, CASES[i].id, CASES[i].in_fix);
    }
}

TEST(a_small_imbalance_is_named_where_nothing_else_explains_the_idling) {
    struct report report = {.verdict = VERDICT_STARVED};
    add_device(&report, (struct period_summary){0})->card.choice =
        (struct device_choice){.busy_share = 0.97, .lightest_share = 0.82};
    expect_only(&report, "uneven_data_parallel", "DistributedDataParallel");
}

TEST(only_training_is_warned_of_convergence) {
    for (int trains = 0; trains < 2; trains++) {
        struct report report = {0};
        struct device_report *device = add_device(&report, (struct period_summary){0});
        device->basis = trains ? BASIS_OPTIMIZER : BASIS_LOOP;
        device->fill = (struct fill){
            .sms = 108, .busy_share = 0.9, .narrow_share = 0.5, .narrowest.name = "scale"};
        finding_list findings = findings_of(&report);
        assert_int_equal(findings.count, 1);
        assert_int_equal(contains(findings.items->fix, "convergence"), trains);
        findings_free(&findings);
        report_free(&report);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_training_is_warned_of_convergence),
        cmocka_unit_test(ranks),
        cmocka_unit_test(gpus),
        cmocka_unit_test(a_small_imbalance_is_named_where_nothing_else_explains_the_idling),
    };
    return cmocka_run_group_tests_name("gpu diagnoses", tests, NULL, NULL);
}
