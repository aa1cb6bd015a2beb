/* The answer must not depend on how the events are ordered or cut up, nor memory on their number.
 */
#include "scene.h"

struct truth {
    int64_t window;
    int64_t busy;
};

static void add_host_activity(struct scene *scene, uint64_t *seed, int64_t from, int64_t to) {
    switch (next_random(seed, 5)) {
    case 0:
        scene_call(scene, MAIN, CALL_WRITE, from, to, "a.py:20:f")->flags = CALL_STANDARD_STREAM;
        break;
    case 1:
        scene_call(scene, MAIN, CALL_SYNC, from, to, "a.py:21:f");
        break;
    case 2:
        scene_call(scene, MAIN, CALL_WAIT, from, to, "a.py:22:f")->object = 8;
        scene_call(scene, HELPER, CALL_SLEEP, from, to - 2, "b.py:1:g");
        scene_call(scene, HELPER, CALL_WAKE, to - 2, to - 1, "b.py:2:g")->object = 8;
        break;
    default:
        scene_sample(scene, MAIN, (from + to) / 2,
                     next_random(seed, 2) ? "a.py:23:f" : "a.py:24:f");
    }
}

/* About 40 s of a job on one stream, with a watermark after every 50 pieces of work. */
static struct truth generate(struct scene *scene, uint64_t seed) {
    struct truth truth = {0, 0};
    int64_t host = 0;
    int64_t device = 0;
    for (int i = 0; i < 4000; i++) {
        enum work_kind kind = i % 8 ? WORK_KERNEL : WORK_UPLOAD;
        int64_t start = MAX(device, host + 10);
        device = start + (int64_t)next_random(&seed, 15000);
        scene_submit(scene, MAIN, host, kind, start, device,
                     next_random(&seed, 4) || kind == WORK_UPLOAD ? "a.py:10:f" : NULL);
        truth.busy += kind == WORK_KERNEL ? device - start : 0;
        int64_t next = host + 10 + (int64_t)next_random(&seed, 20000);
        add_host_activity(scene, &seed, host + 5, next);
        host = next;
        if (i % 50 == 49)
            scene_watermark(scene, host);
    }
    truth.window = device - 10;
    return truth;
}

static void shuffle_between_watermarks(struct scene *scene, uint64_t seed) {
    struct event *events = scene->events.items;
    for (size_t i = 0, first = 0; i < scene->events.count; i++) {
        if (events[i].type == EVENT_WATERMARK) {
            first = i + 1;
            continue;
        }
        size_t other = first + next_random(&seed, i - first + 1);
        struct event moved = events[i];
        events[i] = events[other];
        events[other] = moved;
    }
}

TEST(order_and_batch_size_change_nothing) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct scene whole = scene_create();
        struct scene pieces = scene_create();
        struct truth truth = generate(&whole, seed);
        generate(&pieces, seed);
        shuffle_between_watermarks(&pieces, seed);
        pieces.analysis->advance_at = pieces.analysis->batch_events = 1;
        scene_play(&pieces);
        assert_true(pieces.analysis->timeline.held < 2000);
        const struct device_report *expected = scene_explain(&whole, true);
        const struct device_report *actual = scene_explain(&pieces, true);
        assert_micros(expected->whole.window_ns, truth.window);
        assert_micros(expected->whole.busy_ns, truth.busy);
        assert_memory_equal(&actual->whole, &expected->whole, sizeof actual->whole);
        assert_memory_equal(&actual->steady, &expected->steady, sizeof actual->steady);
        scene_free(&whole);
        scene_free(&pieces);
    }
}

/* A minute of logging with no GPU work, under a limit far smaller than its events. */
static struct scene long_gap(bool with_watermarks) {
    struct scene scene = scene_create();
    scene.analysis->advance_at = scene.analysis->batch_events = 100;
    scene.analysis->held_events_max = 3000;
    scene_submit(&scene, MAIN, 0, WORK_KERNEL, 10, 1000, "a.py:10:f");
    for (int64_t time = 1000; time < 60001000; time += 1000) {
        scene_call(&scene, MAIN, CALL_WRITE, time, time + 1000, "a.py:20:f")->flags =
            CALL_STANDARD_STREAM;
        if (with_watermarks && time % 100000 == 0)
            scene_watermark(&scene, time);
        scene_play(&scene);
        assert_true(scene.analysis->timeline.held < 10000);
    }
    return scene;
}

TEST(a_gap_too_long_to_hold_is_still_explained) {
    for (int with_watermarks = 0; with_watermarks < 2; with_watermarks++) {
        struct scene scene = long_gap(with_watermarks);
        scene_submit(&scene, MAIN, 60001000, WORK_KERNEL, 60001010, 60002000, "a.py:10:f");
        assert_micros(scene_explain(&scene, true)->whole.causes[CAUSE_LOGGING], 60000000);
        scene_free(&scene);
    }
}

TEST(a_long_tail_that_no_work_ends_is_not_idle) {
    struct scene scene = long_gap(true);
    assert_int_equal(scene_explain(&scene, true)->whole.idle_ns, 0);
    scene_free(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_batch_size_change_nothing),
        cmocka_unit_test(a_gap_too_long_to_hold_is_still_explained),
        cmocka_unit_test(a_long_tail_that_no_work_ends_is_not_idle),
    };
    return cmocka_run_group_tests_name("streaming", tests, NULL, NULL);
}
