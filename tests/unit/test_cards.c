/* Readings that the simulated NVML does not give, and more ranks than it can run. */
#include "describe/card.h"
#include "diagnose/findings.h"
#include "job/build_report.h"
#include "job/conclude.h"
#include "model/host_gpus.h"
#include "probe/nvml_abi.h"
#include "render/json/sections.h"
#include "scene.h"
#include "util/text.h"

#define UUID "%08x-1111-2222-3333-444444444444"
#define ROUND_US 250000
#define ROUNDS 40
#define OWN_PID 100

static uint32_t add_text(struct catalog *catalog, char *text) {
    return (uint32_t)VEC_PUSH(&catalog->strings, text);
}

static void add_fact(struct catalog *catalog, uint32_t process, char *lines) {
    VEC_PUSH(&catalog->facts, (struct facts){process, 0, add_text(catalog, lines)});
}

/* With one kernel in each 10 ms. */
static struct scene job_on(unsigned card, int64_t kernel_us, int64_t length_us) {
    struct scene scene = scene_create();
    struct catalog *catalog = &scene.analysis->catalog;
    catalog->processes.items[2].tracing = TRACING_NOT_STARTED;
    catalog->devices.items[1].uuid = add_text(catalog, format_text("GPU-" UUID, card));
    for (int64_t at = 0; at < length_us; at += 10000)
        scene_submit(&scene, MAIN, at, WORK_KERNEL, at + 10, at + 10 + kernel_us, "t.py:3:main");
    return scene;
}

static struct scene job(int64_t kernel_us) {
    return job_on(1, kernel_us, (int64_t)ROUNDS * ROUND_US);
}

static void read_once(struct scene *scene, int round, uint8_t metric, uint64_t value) {
    int64_t start = scene_time((int64_t)round * ROUND_US);
    int64_t end = start + ROUND_US * MICROSECOND;
    VEC_PUSH(
        &scene->events,
        metric == METRIC_UTILIZATION
            ? (struct event){.type = EVENT_UTILIZATION, .utilization = {start, end, 1, value}}
            : (struct event){.type = EVENT_READING, .reading = {start, end, value, 1, metric}});
}

static void read_always(struct scene *scene, uint8_t metric, uint64_t value) {
    for (int round = 0; round < ROUNDS; round++)
        read_once(scene, round, metric, value);
}

static void add_tenant(struct scene *scene, uint32_t pid, uint32_t percent) {
    read_always(scene, METRIC_TENANT, tenant_pack((struct tenant_reading){pid, 500, percent}));
}

static void expect_sharing(struct scene *scene, uint64_t contexts, uint64_t utilization,
                           enum sharing_sign sign) {
    read_always(scene, METRIC_CONTEXTS, contexts);
    read_always(scene, METRIC_UTILIZATION, utilization);
    assert_int_equal(scene_explain(scene, true)->card.sharing.sign, sign);
    scene_free(scene);
}

TEST(a_display_server_is_no_stranger) {
    struct scene scene = job(2000);
    expect_sharing(&scene, 1, 70, SHARING_NONE);
}

TEST(nor_is_one_beside_an_idle_notebook) {
    struct scene scene = job(2000);
    add_tenant(&scene, 55555, 20);
    add_tenant(&scene, 66666, 0);
    expect_sharing(&scene, 2, 70, SHARING_NONE);
}

TEST(the_mps_server_is_no_stranger) {
    struct scene scene = job(8000);
    add_tenant(&scene, OWN_PID, 0);
    add_tenant(&scene, 555, 80);
    expect_sharing(&scene, 2, 80, SHARING_NONE);
}

TEST(without_loads_by_process_it_takes_a_context_and_an_excess) {
    for (uint64_t utilization = 30; utilization <= 70; utilization += 40) {
        struct scene scene = job(2000);
        add_tenant(&scene, OWN_PID, TENANT_LOAD_UNKNOWN);
        add_tenant(&scene, 555, TENANT_LOAD_UNKNOWN);
        expect_sharing(&scene, 2, utilization, utilization > 50 ? SHARING_BY_EXCESS : SHARING_NONE);
    }
}

TEST(a_strangers_brief_visit_is_no_finding) {
    struct scene scene = job(2000);
    add_tenant(&scene, OWN_PID, 20);
    for (int round = 10; round < 13; round++)
        read_once(&scene, round, METRIC_TENANT, tenant_pack((struct tenant_reading){555, 1, 80}));
    expect_sharing(&scene, 2, 26, SHARING_NONE);
}

TEST(reasons_count_only_while_they_lower_the_clock_for_long) {
    const struct {
        int rounds;
        uint64_t megahertz;
        const char *detail;
    } cases[] = {{20, 900, "thermal"}, {20, 1400, ""}, {3, 900, ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scene scene = job(9000);
        read_always(&scene, METRIC_MAX_CLOCK, 1410);
        for (int round = 0; round < ROUNDS; round++) {
            bool is_hot = round >= 10 && round < 10 + cases[i].rounds;
            read_once(&scene, round, METRIC_CLOCK, is_hot ? cases[i].megahertz : 1410);
            read_once(&scene, round, METRIC_CLOCK_REASONS, is_hot ? NV_REASON_SOFTWARE_THERMAL : 0);
        }
        const struct card *card = &scene_explain(&scene, true)->card;
        assert_string_equal(scene_detail(&scene, "throttled"), cases[i].detail);
        assert_float_equal(card->slowed[THROTTLE_THERMAL].share.value,
                           (double)cases[i].rounds / ROUNDS, 0.04);
        scene_free(&scene);
    }
}

TEST(a_week_of_readings_takes_bounded_memory) {
    struct card_totals sums = {0};
    const int64_t week = SECOND * 7 * 24 * 3600;
    for (int64_t at = SECOND; at < week; at += 10 * SECOND) {
        struct card_reading reading = {at, at + SECOND, at < week / 2 ? 20 : 80, 1, 0};
        card_totals_add(&sums, &reading);
        reading.metric = METRIC_TENANT;
        reading.value = tenant_pack((struct tenant_reading){(uint32_t)(at / SECOND), 1, 1});
        card_totals_add(&sums, &reading);
    }
    const struct device_readings *readings = &sums.devices.items[1];
    assert_in_range(readings->buckets.count, 256, 512);
    assert_in_range(readings->tenants.count, 1, 32);
    struct series late =
        device_readings_between(readings, week / 2, week).series[METRIC_UTILIZATION];
    assert_float_equal(late.sum / late.ns, 80, 0.001);
    card_totals_free(&sums);
}

static size_t render_all(const struct report *report) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    json_writer json = json_open_document(out, 1);
    card_write_json(json, report->devices.items);
    free(json);
    sentences described = card_sentences(report->devices.items);
    texts_free(&described);
    fclose(out);
    free(text);
    finding_list findings = findings_of(report);
    size_t bytes = 0;
    VEC_EACH (finding, &findings)
        VEC_EACH (sentence, &finding->evidence)
            bytes += strlen(*sentence);
    findings_free(&findings);
    return bytes;
}

TEST(no_reading_or_fact_is_trusted) {
    static const char *const FACTS[] = {
        "card.0=\ncard.1=9999999999999999999999 2 1 1 1 99999999999999999999 MIG-\ncards_status=x",
        "cuda_gpus=,,\nvisible_at_start=set:MIG-GPU-/\nvisible_at_end=set:\n"
        "visible_at_end_stack=99999999"};
    for (uint64_t seed = 0, random = 1; seed < 50; seed++) {
        struct scene scene = job_on(1, 9000, 2000000);
        add_fact(&scene.analysis->catalog, 0, format_text("%s", FACTS[0]));
        add_fact(&scene.analysis->catalog, 1, format_text("%s", FACTS[1]));
        for (int i = 0; i < 200; i++) {
            int64_t start = seed % 2 ? scene_time((int64_t)next_random(&random, 2000000))
                                     : (1LL << next_random(&random, 60)) - 1;
            int64_t length = (1LL << next_random(&random, seed % 2 ? 30 : 59)) - 1;
            struct card_reading reading = {start, start + length,
                                           (1ULL << next_random(&random, 64)) - 1, 1,
                                           (uint8_t)next_random(&random, 20)};
            VEC_PUSH(&scene.events, (struct event){.type = EVENT_READING, .reading = reading});
        }
        const struct card *card = &scene_explain(&scene, true)->card;
        assert_false(card->has_utilization);
        assert_true(card->sm_activity.value <= 1);
        for (enum throttle reason = 0; reason < THROTTLE_COUNT; reason++)
            assert_true(card->slowed[reason].share.value <= 1);
        assert_true(card->sharing.other_load >= 0 && card->sharing.other_load <= 1);
        render_all(&scene.report);
        scene_free(&scene);
    }
}

/* One recording for each rank, and eight ranks and cards for each host. */
static struct scene rank_of_many(int32_t rank, unsigned ordinal) {
    unsigned first = 8 + (unsigned)rank / 8 * 8;
    struct scene scene = job_on(first + ordinal, 5000, 30000);
    struct catalog *catalog = &scene.analysis->catalog;
    catalog->devices.items[1].rank = catalog->processes.items[1].rank = rank;
    catalog->processes.items[1].environment = add_text(catalog, format_text("WORLD_SIZE=1024\n"));
    char lines[400] = "cuda_gpus=";
    for (unsigned card = first; card < first + 8; card++)
        sprintf(lines + strlen(lines), UUID "%c", card, card < first + 7 ? ',' : '\n');
    add_fact(catalog, 1, format_text("%s", lines));
    scene_play(&scene);
    analysis_finish(scene.analysis, true);
    return scene;
}

TEST(a_thousand_ranks_get_a_few_lines) {
    enum { RANKS = 1024 };
    for (int is_crowded = 0; is_crowded < 2; is_crowded++) {
        struct scene *scenes = allocate(RANKS * sizeof *scenes);
        struct report report = {0};
        for (int32_t rank = 0; rank < RANKS; rank++) {
            scenes[rank] = rank_of_many(rank, is_crowded ? 0 : (unsigned)rank % 8);
            analysis_report(scenes[rank].analysis, true, &report);
        }
        report_conclude(&report);
        assert_int_equal(report.placement.crowded_cards, is_crowded ? RANKS / 8 : 0);
        assert_int_equal(report.placement.idle_cards, is_crowded ? RANKS / 8 * 7 : 0);
        assert_in_range(render_all(&report), is_crowded, is_crowded ? 500 : 0);
        report_free(&report);
        for (int32_t rank = 0; rank < RANKS; rank++)
            scene_free(&scenes[rank]);
        free(scenes);
    }
}

TEST(a_small_card_for_the_display_is_not_missed) {
    for (uint64_t gibibytes = 4; gibibytes <= 80; gibibytes += 76) {
        struct scene scene = job_on(1, 5000, 30000);
        struct gpu gpus[] = {{.memory_bytes = 80ULL << 30},
                             {.index = 1, .memory_bytes = gibibytes << 30}};
        sprintf(gpus[0].uuid, "GPU-" UUID, 1);
        sprintf(gpus[1].uuid, "GPU-" UUID, 2);
        add_fact(&scene.analysis->catalog, 0, host_gpus_as_facts(&(gpu_list){gpus, 2, 0}, 0));
        add_fact(&scene.analysis->catalog, 1, format_text("cuda_gpus=" UUID "," UUID, 1, 2));
        scene_explain(&scene, true);
        assert_int_equal(scene.report.placement.idle_cards, gibibytes == 80);
        scene_free(&scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_display_server_is_no_stranger),
        cmocka_unit_test(nor_is_one_beside_an_idle_notebook),
        cmocka_unit_test(the_mps_server_is_no_stranger),
        cmocka_unit_test(without_loads_by_process_it_takes_a_context_and_an_excess),
        cmocka_unit_test(a_strangers_brief_visit_is_no_finding),
        cmocka_unit_test(reasons_count_only_while_they_lower_the_clock_for_long),
        cmocka_unit_test(a_week_of_readings_takes_bounded_memory),
        cmocka_unit_test(no_reading_or_fact_is_trusted),
        cmocka_unit_test(a_thousand_ranks_get_a_few_lines),
        cmocka_unit_test(a_small_card_for_the_display_is_not_missed),
    };
    return cmocka_run_group_tests_name("cards", tests, NULL, NULL);
}
