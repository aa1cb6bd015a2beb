#include "check.h"
#include "compare/comparison.h"
#include "render/json/outputs.h"
#include "render/terminal/outputs.h"
#include "util/text.h"
#include "util/time.h"

#include <math.h>

enum { STEPS = 10, TRIALS = 2000, LENGTH_MAX = 1000 };

static double uniform(uint64_t *seed) {
    return ((double)next_random(seed, 1U << 30) + 0.5) / (1U << 30);
}

static double normal(uint64_t *seed) {
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

struct job_shape {
    size_t steps;
    double memory;       /* the correlation of neighbouring steps */
    size_t pause_period; /* 0 for no pauses */
};

static struct series_sample draw(struct job_shape shape, double scale, int64_t *values,
                                 uint64_t *seed) {
    double noise = normal(seed);
    double sum = 0;
    size_t phase = next_random(seed, LENGTH_MAX);
    for (size_t i = 0; i < shape.steps; i++) {
        noise = shape.memory * noise + sqrt(1 - shape.memory * shape.memory) * normal(seed);
        bool pauses = shape.pause_period && (i + phase) % shape.pause_period == 0;
        values[i] = (int64_t)(scale * MILLISECOND * (100 + 10 * noise + 200 * pauses));
        sum += (double)values[i];
    }
    return (struct series_sample){
        .mean = sum / (double)shape.steps, .values = values, .count = shape.steps};
}

/* In how many of a thousand pairs of runs the interval holds `ratio`. */
static unsigned coverage(struct job_shape shape, double true_ratio, double ratio) {
    static int64_t before[LENGTH_MAX];
    static int64_t after[LENGTH_MAX];
    uint64_t seed = 7;
    unsigned covered = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct series_sample above = draw(shape, true_ratio, before, &seed);
        struct series_sample below = draw(shape, 1, after, &seed);
        struct interval interval = statistics_ratio_interval(above, below);
        covered += interval.low <= ratio && ratio <= interval.high;
    }
    print_message("%zu steps, correlation %g, pause every %zu: %g is covered in %.1f%%\n",
                  shape.steps, shape.memory, shape.pause_period, ratio, 100.0 * covered / TRIALS);
    return covered * 1000 / TRIALS;
}

TEST(the_interval_covers_the_truth_about_95_times_in_100) {
    assert_in_range(coverage((struct job_shape){5, 0, 0}, 1, 1), 935, 975);
    assert_in_range(coverage((struct job_shape){103, 0, 0}, 1, 1), 935, 975);
    assert_in_range(coverage((struct job_shape){103, 0, 0}, 2.5, 2.5), 935, 975);
    assert_in_range(coverage((struct job_shape){200, 0.8, 0}, 1, 1), 925, 975);
    assert_in_range(coverage((struct job_shape){1000, 0.9, 0}, 1, 1), 925, 975);
}

TEST(periodic_pauses_err_towards_a_wide_interval) {
    assert_in_range(coverage((struct job_shape){200, 0.5, 20}, 1, 1), 935, 1000);
    assert_in_range(coverage((struct job_shape){200, 0.5, 37}, 1, 1), 935, 1000);
    assert_in_range(coverage((struct job_shape){200, 0.5, 90}, 1, 1), 935, 1000);
}

TEST(a_real_gain_is_told_from_noise) {
    assert_in_range(coverage((struct job_shape){200, 0.5, 0}, 1.1, 1), 0, 20);
}

TEST(t_agrees_with_the_tables) {
    assert_true(fabs(statistics_t(4) - 2.776) < 0.002);
    assert_true(fabs(statistics_t(9) - 2.262) < 0.001);
    assert_true(fabs(statistics_t(18) - 2.101) < 0.001);
}

TEST(drift_after_the_kept_steps_widens_the_interval) {
    const int64_t values[] = {100, 100, 100, 100, 100};
    struct interval interval = statistics_ratio_interval(
        (struct series_sample){.mean = 110, .values = values, .count = 5},
        (struct series_sample){.mean = 100, .values = values, .count = 5});
    assert_true(interval.low < 1);
}

/* Its steps have 10 ms of GPU work, and these milliseconds of idle time. */
static struct device_report gpu(int32_t rank, uint32_t index, int64_t loading, int64_t logging) {
    const int64_t all = STEPS * MILLISECOND;
    return (struct device_report){
        .rank = rank,
        .index = index,
        .name = "A100",
        .uuid = "",
        .environment = "",
        .versions = "",
        .has_steps = true,
        .basis = BASIS_OPTIMIZER,
        .steps = STEPS,
        .steady = {
            .window_ns = (10 + loading + logging) * all,
            .busy_ns = 10 * all,
            .idle_ns = (loading + logging) * all,
            .causes = {[CAUSE_DATA_LOADING] = loading * all, [CAUSE_LOGGING] = logging * all},
            .kernels = {.count = 100 * STEPS}}};
}

#define REPORT(...)                                                                                \
    ((struct report){.verdict = VERDICT_STARVED,                                                   \
                     .devices = {.items = (struct device_report[]){__VA_ARGS__},                   \
                                 .count = COUNT_OF(((struct device_report[]){__VA_ARGS__}))}})

static struct pair lead_of(const struct report *before, const struct report *after) {
    struct comparison comparison = comparison_make(before, after);
    comparison_free(&comparison);
    return comparison.lead;
}

/* With all white space as single spaces. */
static char *rendered(__typeof__(render_diff_text) *render, const struct report *before,
                      const struct report *after) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    struct comparison comparison = comparison_make(before, after);
    render(&comparison, (char *[]){"a", "b"}, out);
    comparison_free(&comparison);
    fclose(out);
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        if (!strchr(" \n", text[i]) || !strspn(text + i + 1, " \n"))
            text[kept++] = text[i] == '\n' ? ' ' : text[i];
    text[kept] = '\0';
    return text;
}

static void expect_part(char *text, const char *part) {
    if (!contains(text, part))
        fail_msg("'%s' is not in: %s", part, text);
    free(text);
}

TEST(the_prediction_is_that_of_the_causes_that_shrank) {
    struct bottleneck findings[] = {{.cause = CAUSE_DATA_LOADING, .predicted_speedup = 2},
                                    {.cause = CAUSE_LOGGING, .predicted_speedup = 1.3}};
    struct report before = REPORT(gpu(-1, 0, 20, 10));
    before.bottlenecks.items = findings;
    before.bottlenecks.count = COUNT_OF(findings);
    before.devices.items->all_fixes_speedup = 3.9;

    struct report one = REPORT(gpu(-1, 0, 19, 1));
    expect_part(rendered(render_diff_text, &before, &one),
                "Predicted 1.30x from the fix for logging; achieved 1.33x, with 10% of it left");
    expect_part(rendered(render_diff_json, &before, &one),
                "\"cause\": \"logging\", \"predicted_speedup\": 1.3, \"achieved_speedup\": 1.3333");
    struct report both = REPORT(gpu(-1, 0, 0, 0));
    expect_part(rendered(render_diff_text, &before, &both),
                "Predicted 3.90x from all fixes together; achieved 4.00x, with 2 of 2 causes cut");
    expect_part(rendered(render_diff_json, &before, &both), "\"cause\": null");
    assert_true(lead_of(&before, &REPORT(gpu(-1, 0, 19, 30))).prediction.speedup == 0);

    before.devices.items->all_fixes_speedup = 0;
    expect_part(rendered(render_diff_json, &before, &both), "\"prediction\": null");
}

TEST(the_blamed_gpu_leads_and_keeps_its_own_prediction) {
    struct bottleneck findings[] = {{.device = 1, .cause = CAUSE_LOGGING, .predicted_speedup = 3},
                                    {.device = 0, .cause = CAUSE_LOGGING, .predicted_speedup = 2}};
    struct report before = REPORT(gpu(0, 0, 0, 10), gpu(1, 1, 0, 20));
    before.bottlenecks.items = findings;
    before.bottlenecks.count = COUNT_OF(findings);
    struct report after = REPORT(gpu(0, 0, 0, 0), gpu(1, 1, 0, 0));
    assert_true(lead_of(&before, &after).prediction.speedup == 3);
    after.devices.items[1].has_steps = false;
    assert_true(lead_of(&before, &after).prediction.speedup == 2);
    expect_part(rendered(render_diff_text, &before, &after), "cannot be compared on 1 of the 2");
}

static size_t pairs_between(const struct report *before, const struct report *after) {
    struct comparison comparison = comparison_make(before, after);
    size_t count = comparison.pairs.count;
    comparison_free(&comparison);
    return count;
}

TEST(gpus_pair_by_rank_and_index_unless_there_is_no_choice) {
    struct report ranks = REPORT(gpu(0, 0, 0, 0), gpu(1, 1, 0, 0));
    struct report one_process = REPORT(gpu(-1, 0, 0, 0), gpu(-1, 1, 0, 0));
    assert_int_equal(pairs_between(&ranks, &REPORT(gpu(0, 4, 0, 0), gpu(1, 5, 0, 0))), 2);
    assert_int_equal(pairs_between(&ranks, &REPORT(gpu(-1, 0, 0, 0))), 1);
    assert_int_equal(pairs_between(&REPORT(gpu(3, 1, 0, 0)), &REPORT(gpu(-1, 0, 0, 0))), 1);
    assert_int_equal(lead_of(&one_process, &REPORT(gpu(-1, 1, 0, 0))).devices[BEFORE]->index, 1);
    assert_int_equal(lead_of(&one_process, &REPORT(gpu(-1, 2, 0, 0))).obstacle, OBSTACLE_NO_PAIR);
    assert_int_equal(pairs_between(&REPORT(gpu(0, 0, 0, 0), gpu(0, 0, 0, 0)), &ranks), 1);
}

TEST(a_sure_slowdown_on_one_gpu_is_not_hidden_by_noise_on_another) {
    int64_t steady[STEPS];
    int64_t slower[STEPS];
    int64_t erratic[STEPS];
    for (size_t i = 0; i < STEPS; i++) {
        steady[i] = 10 * MILLISECOND;
        slower[i] = 11 * MILLISECOND;
        erratic[i] = (i ? 10 : 110) * MILLISECOND;
    }
    struct report before = REPORT(gpu(0, 0, 0, 0), gpu(1, 1, 0, 0));
    struct report after = REPORT(gpu(0, 0, 10, 0), gpu(1, 1, 1, 0));
    for (size_t i = 0; i < 2; i++) {
        before.devices.items[i].step_durations = steady;
        after.devices.items[i].step_durations = i ? slower : erratic;
        before.devices.items[i].step_duration_count = STEPS;
        after.devices.items[i].step_duration_count = STEPS;
    }
    struct comparison comparison = comparison_make(&before, &after);
    assert_int_equal(comparison_find_slower(&comparison, 5)->pace, PACE_SLOWER);
    assert_int_equal(comparison_find_slower(&comparison, 10)->pace, PACE_WITHIN_NOISE);
    assert_null(comparison_find_slower(&comparison, 100));
    comparison_free(&comparison);
}

TEST(missing_records_leave_only_annotated_steps_to_go_by) {
    struct report before = REPORT(gpu(-1, 0, 20, 0));
    struct report after = REPORT(gpu(-1, 0, 0, 0));
    after.verdict = VERDICT_INCONCLUSIVE;
    expect_part(rendered(render_diff_text, &before, &after), "to count the steps of AFTER");
    after.devices.items->basis = BASIS_ANNOTATION;
    assert_true(lead_of(&before, &after).speedup == 3);
    assert_false(lead_of(&before, &after).causes_are_known);
}

TEST(repeats_are_compared_only_if_they_are_of_one_kind) {
    struct report before = REPORT(gpu(-1, 0, 20, 0));
    struct report after = REPORT(gpu(-1, 0, 0, 0));
    struct device_report *device = after.devices.items;
    device->basis = BASIS_REPEAT;
    device->steady.kernels.count = 0;
    device->steady.graphs = STEPS;
    expect_part(rendered(render_diff_text, &before, &after), "CUDA graphs per repeat: 0 -> 1");
    assert_true(lead_of(&before, &after).speedup == 3);
    device->steps *= 12;
    assert_int_equal(lead_of(&before, &after).obstacle, OBSTACLE_UNLIKE_REPEATS);
}

/* A run of one GPU that never idles, with this much work in a step. */
static struct device_report working(int64_t milliseconds, uint64_t kernels, double mean_threads) {
    struct device_report device = gpu(-1, 0, 0, 0);
    device.steady.window_ns = device.steady.busy_ns = milliseconds * STEPS * MILLISECOND;
    device.steady.kernels.count = kernels * STEPS;
    device.fill = (struct fill){.kernel_ns = 1, .mean_threads = mean_threads};
    return device;
}

TEST(another_batch_size_is_compared_by_sample) {
    struct report small = REPORT(working(10, 100, 1000));
    struct report large = REPORT(working(64, 100, 7990));
    expect_part(rendered(render_diff_text, &small, &large),
                "compare by sample. If the batch is 8 times as large, as its GPU threads suggest, "
                "a sample is 1.25x as fast.");
    expect_part(rendered(render_diff_text, &large, &small), "a sample is 0.80x as fast.");
    expect_part(rendered(render_diff_text, &small, &REPORT(working(64, 100, 17400))),
                "A sample is faster if the batch is over 6.4 times as large.");
    /* Fused kernels are fewer, and no sign of a smaller batch. */
    assert_false(lead_of(&small, &REPORT(working(5, 50, 1000))).is_resized);
}

TEST(another_batch_size_is_no_test_of_a_prediction) {
    struct report before = REPORT(gpu(-1, 0, 20, 0));
    struct report after = REPORT(working(30, 100, 1000));
    before.bottlenecks.items =
        &(struct bottleneck){.cause = CAUSE_DATA_LOADING, .predicted_speedup = 3};
    before.bottlenecks.count = 1;
    before.devices.items->fill.mean_threads = 1000;
    assert_true(lead_of(&before, &after).prediction.speedup == 3);
    after.devices.items->fill.mean_threads = 4000;
    assert_true(lead_of(&before, &after).prediction.speedup == 0);
}

TEST(graphs_are_a_change_but_not_in_the_work) {
    struct report eager = REPORT(working(10, 34, 1000));
    struct report graphed = REPORT(working(10, 36, 950));
    graphed.devices.items->steady.graphs = STEPS;
    graphed.devices.items->fill.replayed_share = 0.92;
    expect_part(rendered(render_diff_text, &eager, &graphed),
                "CUDA graphs were turned on, and launch 92% of the kernels");
    expect_part(rendered(render_diff_text, &graphed, &eager), "CUDA graphs were turned off");
    expect_part(rendered(render_diff_json, &eager, &graphed), "\"work_differs\": false");
}

TEST(changes_are_listed_only_where_both_sides_are_known) {
    struct report before = REPORT(gpu(-1, 0, 0, 0));
    struct report after = REPORT(gpu(-1, 0, 0, 0));
    before.devices.items->versions = "numpy=2.0\ntorchvision=0.19\ntorch=2.4\n";
    before.devices.items->environment = "A=1\nstray\n\nB=x=y\nB=z\n";
    struct device_report *device = after.devices.items;
    device->name = "H100";
    device->versions = "numpy=2.0\ntorch=2.5\ntriton=3.1";
    device->environment = "A=\nC=\x1b\n";
    device->workers = 4;
    expect_part(rendered(render_diff_text, &before, &after),
                "What changed GPU: A100 -> H100 torchvision: 0.19 -> not found torch: 2.4 -> 2.5 "
                "triton: not found -> 3.1 A: 1 -> empty B: x=y -> unset C: unset -> \xef\xbf\xbd "
                "Loading: no workers seen -> 4 workers");
    expect_part(
        rendered(render_diff_json, &before, &after),
        "\"kind\": \"version\", \"name\": \"triton\", \"before\": null, \"after\": \"3.1\"");
    before.devices.items->trace = "trace.json";
    before.devices.items->versions = before.devices.items->name = "";
    expect_part(rendered(render_diff_text, &before, &after),
                "Nothing that is on record. Versions and settings are not known");
}

static struct report paced(struct report report, int64_t *durations) {
    struct device_report *device = report.devices.items;
    for (size_t i = 0; i < STEPS; i++)
        durations[i] = device->steady.window_ns / STEPS;
    device->step_durations = durations;
    device->step_duration_count = STEPS;
    device->loader.cores = (struct cores){.permitted = 2, .free = 2, .used = 1, .runnable = 1};
    return report;
}

TEST(equal_steps_do_not_make_a_small_difference_sure) {
    int64_t durations[SIDES][STEPS];
    struct report before = paced(REPORT(gpu(-1, 0, 90, 0)), durations[BEFORE]);
    struct report after = paced(REPORT(gpu(-1, 0, 91, 0)), durations[AFTER]);
    assert_int_equal(lead_of(&before, &after).pace, PACE_WITHIN_NOISE);
    after = paced(REPORT(gpu(-1, 0, 95, 0)), durations[AFTER]);
    assert_int_equal(lead_of(&before, &after).pace, PACE_SLOWER);
}

TEST(other_programs_are_named_and_not_taken_for_a_change) {
    int64_t durations[SIDES][STEPS];
    struct report before = paced(REPORT(gpu(-1, 0, 40, 0)), durations[BEFORE]);
    struct report after = paced(REPORT(gpu(-1, 0, 80, 0)), durations[AFTER]);
    struct device_report *device = after.devices.items;
    /* The job's own threads queue, with nobody else there. */
    device->loader.cores.runnable = 2;
    assert_int_equal(lead_of(&before, &after).pace, PACE_SLOWER);

    device->loader.cores = (struct cores){.permitted = 2, .free = 1, .used = 0.55, .runnable = 1};
    assert_int_equal(lead_of(&before, &after).pace, PACE_WITHIN_NOISE);
    expect_part(rendered(render_diff_text, &before, &after), "other programs used: 0.0 -> 1.0");

    device->loader.cores = before.devices.items->loader.cores;
    device->card.sharing = (struct sharing){.sign = SHARING_BY_PID, .other_load = 0.45};
    assert_int_equal(lead_of(&before, &after).pace, PACE_WITHIN_NOISE);
    expect_part(rendered(render_diff_text, &before, &after), "had on the card: 0% -> 45%");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_covers_the_truth_about_95_times_in_100),
        cmocka_unit_test(periodic_pauses_err_towards_a_wide_interval),
        cmocka_unit_test(a_real_gain_is_told_from_noise),
        cmocka_unit_test(t_agrees_with_the_tables),
        cmocka_unit_test(drift_after_the_kept_steps_widens_the_interval),
        cmocka_unit_test(the_prediction_is_that_of_the_causes_that_shrank),
        cmocka_unit_test(the_blamed_gpu_leads_and_keeps_its_own_prediction),
        cmocka_unit_test(gpus_pair_by_rank_and_index_unless_there_is_no_choice),
        cmocka_unit_test(a_sure_slowdown_on_one_gpu_is_not_hidden_by_noise_on_another),
        cmocka_unit_test(missing_records_leave_only_annotated_steps_to_go_by),
        cmocka_unit_test(repeats_are_compared_only_if_they_are_of_one_kind),
        cmocka_unit_test(another_batch_size_is_compared_by_sample),
        cmocka_unit_test(another_batch_size_is_no_test_of_a_prediction),
        cmocka_unit_test(graphs_are_a_change_but_not_in_the_work),
        cmocka_unit_test(changes_are_listed_only_where_both_sides_are_known),
        cmocka_unit_test(equal_steps_do_not_make_a_small_difference_sure),
        cmocka_unit_test(other_programs_are_named_and_not_taken_for_a_change),
    };
    return cmocka_run_group_tests_name("comparison", tests, NULL, NULL);
}
