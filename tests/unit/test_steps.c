/* Finding steps with no annotations, and what follows from them. */
#include "scene.h"

#define MODEL "train.py:10:main " TORCH "nn/modules/module.py:1:_call_impl model.py:"
#define OPTIMIZER "train.py:13:main " TORCH "optim/optimizer.py:1:wrapper"

struct replayed {
    struct scene scene;
    int64_t now;
    bool with_stacks;
};

/* Runs at once, and takes 100 us of which the GPU works for 90. */
static void launch(struct replayed *run, enum work_kind kind, uint64_t size, const char *frames) {
    scene_submit(&run->scene, MAIN, run->now, kind, run->now + 10, run->now + 100,
                 run->with_stacks ? frames : NULL)
        ->size = size;
    run->now += 100;
}

static void pause_for(struct replayed *run, int64_t micros) {
    scene_call(&run->scene, MAIN, CALL_SLEEP, run->now, run->now + micros, "train.py:7:main");
    run->now += micros;
}

static void forward(struct replayed *run, int layers) {
    for (int layer = 0; layer < layers; layer++) {
        launch(run, WORK_KERNEL, 1, MODEL "1:forward");
        launch(run, WORK_KERNEL, 2, MODEL "2:forward");
        launch(run, WORK_KERNEL, 3, MODEL "3:forward");
    }
}

static void train_step(struct replayed *run) {
    launch(run, WORK_UPLOAD, 1 << 20, "train.py:9:main");
    forward(run, 12);
    for (int parameter = 0; parameter < 3; parameter++)
        launch(run, WORK_KERNEL, 4, OPTIMIZER);
}

static void expect(struct replayed *run, enum step_basis basis, uint64_t steps, int64_t window) {
    const struct device_report *device = scene_explain(&run->scene, true);
    assert_true(device->has_steps);
    assert_int_equal(device->basis, basis);
    assert_int_equal(device->steps, steps);
    assert_micros(device->steady.window_ns, window);
    scene_free(&run->scene);
}

TEST(the_optimizer_marks_steps_and_start_up_is_set_apart) {
    struct replayed run = {scene_create(), 0, true};
    for (int weight = 0; weight < 300; weight++)
        launch(&run, WORK_UPLOAD, 4096, "train.py:3:main");
    for (int step = 0; step < 20; step++) {
        pause_for(&run, step < 3 ? 900000 : 1000);
        train_step(&run);
    }
    pause_for(&run, 5000000);
    launch(&run, WORK_DOWNLOAD, 1 << 20, "train.py:30:main");
    expect(&run, BASIS_OPTIMIZER, 17, 17 * 5000);
}

TEST(recurring_pauses_are_averaged_in) {
    struct replayed run = {scene_create(), 0, true};
    for (int step = 0; step <= 30; step++) {
        pause_for(&run, step % 10 == 5 ? 100000 : 1000);
        train_step(&run);
    }
    expect(&run, BASIS_OPTIMIZER, 30, 27 * 5000 + 3 * 104000);
}

TEST(a_layer_is_not_taken_for_a_step) {
    struct replayed run = {scene_create(), 0, true};
    for (int step = 0; step < 10; step++) {
        launch(&run, WORK_KERNEL, 9, "train.py:9:main");
        forward(&run, 48);
    }
    expect(&run, BASIS_LOOP, 8, 8 * 14500);
}

TEST(nor_is_one_whose_weights_are_brought_for_it) {
#define MOVING "train.py:4:main " TORCH "nn/modules/module.py:1:_apply"
    for (int is_module = 0; is_module < 2; is_module++) {
        struct replayed run = {scene_create(), 0, true};
        for (int step = 0; step < 20; step++) {
            launch(&run, WORK_UPLOAD, 4096, "train.py:2:main");
            for (int layer = 0; layer < 12; layer++) {
                pause_for(&run, 2000);
                launch(&run, WORK_UPLOAD, 1 << 20, is_module ? MOVING : "train.py:4:main");
                launch(&run, WORK_KERNEL, 1, is_module ? MODEL "1:forward" : "train.py:5:main");
                launch(&run, is_module ? WORK_DOWNLOAD : WORK_KERNEL, 1,
                       is_module ? MOVING : "train.py:6:main");
            }
            launch(&run, WORK_DOWNLOAD, 4, "train.py:8:main");
        }
        expect(&run, BASIS_LOOP, 18, 18 * 27800);
    }
}

TEST(a_check_every_few_steps_does_not_make_them_layers) {
    struct replayed run = {scene_create(), 0, true};
    for (int step = 0; step <= 200; step++) {
        pause_for(&run, 2000);
        launch(&run, WORK_UPLOAD, 1 << 20, "train.py:4:main");
        launch(&run, WORK_KERNEL, 1, "train.py:5:main");
        if (step % 10 == 5) {
            launch(&run, WORK_UPLOAD, 4096, "train.py:8:main");
            launch(&run, WORK_DOWNLOAD, 4, "train.py:9:main");
        }
    }
    expect(&run, BASIS_LOOP, 199, 199 * 2200 + 20 * 200);
}

TEST(a_tight_inner_loop_is_no_step) {
    struct replayed run = {scene_create(), 0, true};
    for (int step = 0; step < 10; step++) {
        for (int i = 0; i < 100; i++) {
            launch(&run, WORK_KERNEL, 1, "train.py:3:main");
            launch(&run, WORK_KERNEL, 1, "train.py:4:main");
        }
        launch(&run, WORK_KERNEL, 1, "train.py:5:main");
    }
    expect(&run, BASIS_LOOP, 8, 8 * 20100);
}

TEST(without_stacks_it_is_only_called_a_repeat) {
    struct replayed run = {scene_create(), 0, false};
    for (int step = 0; step < 10; step++) {
        pause_for(&run, 6000);
        train_step(&run);
    }
    expect(&run, BASIS_REPEAT, 8, 8 * 10000);
}

TEST(training_is_found_after_a_long_evaluation) {
    struct replayed run = {scene_create(), 0, true};
    for (int batch = 0; batch < 70000; batch++) {
        launch(&run, WORK_UPLOAD, 1 << 20, "train.py:50:evaluate");
        forward(&run, 1);
        scene_watermark(&run.scene, run.now);
        scene_play(&run.scene);
    }
    for (int step = 0; step <= 1000; step++)
        train_step(&run);
    expect(&run, BASIS_OPTIMIZER, 1000, 1000 * 4000);
}

TEST(idle_time_with_no_steps_is_not_called_starvation) {
    struct replayed run = {scene_create(), 0, true};
    launch(&run, WORK_KERNEL, 1, "train.py:1:main");
    pause_for(&run, 1000000);
    launch(&run, WORK_KERNEL, 1, "train.py:2:main");
    assert_false(scene_explain(&run.scene, true)->has_steps);
    assert_int_equal(run.scene.report.verdict, VERDICT_INCONCLUSIVE);
    assert_int_equal(run.scene.report.bottlenecks.count, 0);
    scene_free(&run.scene);
}

/* Each step is 10 ms, of which the host sleeps for `idle` while the GPU waits. */
static void expect_verdict(int64_t idle, enum verdict verdict, size_t findings) {
    struct scene scene = scene_create();
    for (int64_t start = 0; start < 200000; start += 10000) {
        scene_submit(&scene, MAIN, start, WORK_KERNEL, start + 5, start + 10000 - idle, "a.py:1:f");
        scene_call(&scene, MAIN, CALL_SLEEP, start + 5, start + 10000, "a.py:2:f");
    }
    scene_explain(&scene, true);
    assert_int_equal(scene.report.verdict, verdict);
    assert_int_equal(scene.report.bottlenecks.count, findings);
    scene_free(&scene);
}

TEST(findings_begin_at_three_percent_and_starvation_at_ten) {
    expect_verdict(290, VERDICT_BUSY, 0);
    expect_verdict(310, VERDICT_BUSY, 1);
    expect_verdict(990, VERDICT_BUSY, 1);
    expect_verdict(1000, VERDICT_STARVED, 1);
}

TEST(a_graphs_replays_are_the_steps_rather_than_its_warm_up) {
    struct replayed run = {scene_create(), 0, true};
    for (int step = 0; step < 5; step++)
        train_step(&run);
    for (int step = 0; step < 50; step++) {
        launch(&run, WORK_KERNEL, 1, "train.py:40:main");
        pause_for(&run, 4900);
    }
    expect(&run, BASIS_LOOP, 48, 48 * 5000);
}

TEST(two_optimizers_stepped_by_one_helper_make_one_step) {
    struct replayed run = {scene_create(), 0, true};
    for (int step = 0; step <= 10; step++) {
        forward(&run, 1);
        launch(&run, WORK_KERNEL, 1, "gan.py:1:main " OPTIMIZER);
        forward(&run, 1);
        launch(&run, WORK_KERNEL, 1, "gan.py:2:main " OPTIMIZER);
    }
    expect(&run, BASIS_OPTIMIZER, 10, 10 * 800);
}

TEST(uploading_weights_is_not_a_loop_of_steps) {
    struct replayed run = {scene_create(), 0, true};
    for (int weight = 0; weight < 300; weight++)
        launch(&run, WORK_UPLOAD, weight % 2 ? 64 : 1 << 20, "infer.py:3:main");
    forward(&run, 1);
    assert_false(scene_explain(&run.scene, true)->has_steps);
    scene_free(&run.scene);
}

/* The host waits out each kernel in a sync, and launches the next 500 us later. */
static void expect_read_back_blamed(int64_t kernel, bool blamed) {
    struct scene scene = scene_create();
    for (int64_t at = 0; at < 20 * (kernel + 500); at += kernel + 500) {
        scene_submit(&scene, MAIN, at, WORK_KERNEL, at + 5, at + kernel, "a.py:1:f");
        scene_call(&scene, MAIN, CALL_SYNC, at + 5, at + kernel + 10, "a.py:2:f");
    }
    const struct device_report *device = scene_explain(&scene, true);
    assert_int_equal(scene.report.bottlenecks.count, blamed);
    assert_int_equal(device->blocking.site.line, blamed ? 0 : 2);
    assert_micros(device->teardown.window_ns, kernel - 5);
    scene_free(&scene);
}

TEST(a_read_back_is_blamed_only_once_the_gpu_is_starved) {
    expect_read_back_blamed(10000, false);
    expect_read_back_blamed(3000, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_optimizer_marks_steps_and_start_up_is_set_apart),
        cmocka_unit_test(recurring_pauses_are_averaged_in),
        cmocka_unit_test(a_layer_is_not_taken_for_a_step),
        cmocka_unit_test(nor_is_one_whose_weights_are_brought_for_it),
        cmocka_unit_test(a_check_every_few_steps_does_not_make_them_layers),
        cmocka_unit_test(a_tight_inner_loop_is_no_step),
        cmocka_unit_test(without_stacks_it_is_only_called_a_repeat),
        cmocka_unit_test(training_is_found_after_a_long_evaluation),
        cmocka_unit_test(idle_time_with_no_steps_is_not_called_starvation),
        cmocka_unit_test(findings_begin_at_three_percent_and_starvation_at_ten),
        cmocka_unit_test(a_graphs_replays_are_the_steps_rather_than_its_warm_up),
        cmocka_unit_test(two_optimizers_stepped_by_one_helper_make_one_step),
        cmocka_unit_test(uploading_weights_is_not_a_loop_of_steps),
        cmocka_unit_test(a_read_back_is_blamed_only_once_the_gpu_is_starved),
    };
    return cmocka_run_group_tests_name("steps", tests, NULL, NULL);
}
