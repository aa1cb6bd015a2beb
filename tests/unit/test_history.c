/* Dropping a run's old events must not change its totals. */
#include "job/build_report.h"
#include "scene.h"
#include "store/entries.h"

#define STEPS 600
#define CHECKPOINT_STEP 70
#define LOG "a.py:20:f"
#define OPTIMIZER "a.py:12:f " TORCH "optim/optimizer.py:487:wrapper " TORCH "optim/sgd.py:123:step"

struct run_shape {
    uint64_t seed;
    int sync_every;
    int64_t kernel_us;
    int faulty_steps;
    int64_t stall_us;
    int second_phase; /* the step from which the optimizer is called from another line, or 0 */
    int stall_calls;  /* of another thread, which fill the recording meanwhile */
};

/* Events are added as a collector would write them: none before it has ended. */
static void generate(struct scene *scene, struct run_shape shape) {
    int64_t host = 0;
    int64_t device = 0;
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 4; i++, host += 20) {
            int64_t start = MAX(device, host + 10);
            device = start + shape.kernel_us + (int64_t)next_random(&shape.seed, 500);
            scene_submit(scene, MAIN, host, i ? WORK_KERNEL : WORK_UPLOAD, start, device,
                         i < 3                                              ? "a.py:10:f"
                         : shape.second_phase && step >= shape.second_phase ? "a.py:40:f " OPTIMIZER
                                                                            : OPTIMIZER);
        }
        if (step % shape.sync_every == 0) {
            scene_call(scene, MAIN, CALL_SYNC, host, device + 2, "a.py:13:f");
            host = device + 5;
            scene_watermark(scene, host);
        }
        int64_t logging =
            step < shape.faulty_steps ? 40000 + (int64_t)next_random(&shape.seed, 20000) : 10;
        scene_call(scene, MAIN, CALL_WRITE, host, host + logging, LOG)->flags =
            CALL_STANDARD_STREAM;
        host += logging;
        if (step == CHECKPOINT_STEP) {
            for (int i = 0; i < shape.stall_calls; i++) {
                int64_t time = host + shape.stall_us * i / shape.stall_calls;
                scene_call(scene, WORKER, CALL_SLEEP, time, time + 1, "b.py:1:g");
                scene_watermark(scene, time);
            }
            scene_call(scene, MAIN, CALL_SLEEP, host, host + shape.stall_us, "a.py:30:f");
            host += shape.stall_us;
        }
    }
}

static void store_and_load(struct history *history, const struct catalog *catalog) {
    byte_list block = {0};
    struct catalog copy = *catalog;
    copy.history = *history;
    entries_write_definition(&(struct coder){.catalog = &copy, .output = &block}, ENTRY_HISTORY, 0);
    VEC_FREE(&history->digests);
    copy.history = (struct history){0};
    assert_int_equal(entries_read(&copy, block.items, block.count, NULL, NULL, NULL), BLOCK_READ);
    *history = copy.history;
    VEC_FREE(&block);
}

/* The run with its events folded in pieces of `piece`, all but the last two. */
static struct scene folded(struct run_shape shape, size_t piece) {
    struct history history = {0};
    for (size_t first = 0;; first += piece) {
        struct scene scene = scene_create();
        generate(&scene, shape);
        scene.analysis->catalog.history = history;
        VEC_DROP_FIRST(&scene.events, first);
        if (scene.events.count < 3 * piece)
            return scene;
        for (size_t i = 0; i < 3 * piece; i++) {
            if (i == piece)
                analysis_close_here(scene.analysis);
            analysis_add(scene.analysis, &scene.events.items[i]);
        }
        analysis_finish(scene.analysis, false);
        history = analysis_history(scene.analysis);
        store_and_load(&history, &scene.analysis->catalog);
        scene_free(&scene);
    }
}

TEST(totals_steps_and_stalls_are_those_of_the_whole_run) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct run_shape shape = {seed, seed % 2 ? 1 : 5,   seed % 3 ? 3000 : 30000, STEPS, 5000000,
                                  0,    seed > 8 ? 3000 : 0};
        struct scene whole = scene_create();
        generate(&whole, shape);
        struct scene pieces = folded(shape, 600 + 53 * seed);
        const struct device_report *expected = scene_explain(&whole, true);
        const struct device_report *actual = scene_explain(&pieces, true);
        assert_non_null(actual->recent);
        assert_true(actual->recent->whole.window_ns < expected->whole.window_ns / 2);
        assert_int_equal(pieces.report.events, whole.report.events);
        assert_int_equal(actual->steps, expected->steps);
        assert_int_equal(actual->steady.window_ns, expected->steady.window_ns);
        assert_int_equal(actual->whole.window_ns, expected->whole.window_ns);
        assert_int_equal(actual->whole.busy_ns, expected->whole.busy_ns);
        assert_memory_equal(&actual->whole.kernels, &expected->whole.kernels,
                            sizeof(struct amount));
        assert_int_equal(actual->whole.causes[CAUSE_LOGGING],
                         expected->whole.causes[CAUSE_LOGGING]);
        assert_int_equal(actual->whole.causes[CAUSE_UNKNOWN], 0);
        assert_int_equal(actual->stalls[0].ns, expected->stalls[0].ns);
        assert_int_equal(actual->stalls[0].site.line, 30);
        assert_int_equal(pieces.report.bottlenecks.count, whole.report.bottlenecks.count);
        scene_free(&whole);
        scene_free(&pieces);
    }
}

TEST(a_fault_of_the_dropped_part_is_a_finding_with_no_prediction) {
    struct scene scene = folded((struct run_shape){1, 1, 3000, STEPS / 2, 0, 0, 0}, 700);
    const struct device_report *device = scene_explain(&scene, true);
    assert_false(report_is_bottleneck(device->recent, CAUSE_LOGGING));
    assert_int_equal(scene.report.bottlenecks.items[0].cause, CAUSE_LOGGING);
    assert_int_equal(device->evidence[CAUSE_LOGGING].sites[0].site.line, 20);
    assert_true(scene.report.bottlenecks.items[0].predicted_speedup == 0);
    assert_true(device->trend[0].causes[CAUSE_LOGGING] >
                100 * device->trend[device->trend_count - 1].causes[CAUSE_LOGGING]);
    scene_free(&scene);
}

TEST(training_from_a_second_line_adds_to_the_steps_from_the_first) {
    struct scene scene = folded((struct run_shape){1, 1, 3000, STEPS / 3, 0, STEPS / 3, 0}, 700);
    const struct device_report *device = scene_explain(&scene, true);
    assert_true(device->steps > STEPS * 9 / 10);
    assert_int_equal(device->steady.kernels.count, 3 * device->steps);
    assert_true(device->startup_ns < SECOND);
    assert_int_equal(scene.report.bottlenecks.items[0].cause, CAUSE_LOGGING);
    scene_free(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_steps_and_stalls_are_those_of_the_whole_run),
        cmocka_unit_test(training_from_a_second_line_adds_to_the_steps_from_the_first),
        cmocka_unit_test(a_fault_of_the_dropped_part_is_a_finding_with_no_prediction),
    };
    return cmocka_run_group_tests_name("history", tests, NULL, NULL);
}
