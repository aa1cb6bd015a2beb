/* A job traced in windows reads like the same job traced whole, and neither has tracing's cost. */
#include "phased_job.h"
#include "results/device.h"

enum { TICK = 14000, COST = 5, EPOCHS = 3, EPOCH_STEPS = 500, WINDOW = 250000, PERIOD = 1000000 };

struct plan {
    int64_t dispatch;
    int64_t kernel;
    int layers;
    int64_t loading; /* a sleep in each step */
    bool syncs;
    int batches; /* of each epoch's evaluation */
    int64_t save;
    int64_t stall;
    int64_t long_kernel; /* just before the stall */
    bool passes_hooks;
    bool stalls_on_cpu;
    uint32_t stall_percent; /* that NVML reads meanwhile */
    bool saves_first;
    int copies_in_save;
    int64_t overlapped; /* a sleep behind a kernel that outlasts it, in place of the stall */
};

enum tracing { UNRECORDED, WHOLE, IN_WINDOWS };

struct played {
    struct scene scene;
    struct plan plan;
    enum tracing tracing;
    int64_t host;
    int64_t device;
    int64_t first_window_end;
    int64_t shut_at; /* 0 in a window */
    struct burst burst;
    int64_t next_tick;
};

static void add(struct played *run, struct event event) {
    VEC_PUSH(&run->scene.events, event);
}

static void note_unseen(struct played *run) {
    if (run->burst.launches)
        add(run, (struct event){.type = EVENT_BURST, .burst = run->burst});
    run->burst.launches = 0;
    if (run->shut_at)
        add(run, (struct event){.type = EVENT_UNSEEN,
                                .unseen = {scene_time(run->shut_at), scene_time(run->host), 1,
                                           UNSEEN_BETWEEN_WINDOWS}});
}

/* What the collector and the flusher would have done by now. */
static void catch_up(struct played *run, const char *frames) {
    bool is_shut = run->tracing == IN_WINDOWS && run->first_window_end &&
                   run->host > run->first_window_end && run->host % PERIOD > WINDOW;
    if (is_shut != (run->shut_at != 0)) {
        note_unseen(run);
        add(run, (struct event){.type = EVENT_BURST, .burst = {1, 1, 0, 0, 0}});
        run->shut_at = is_shut ? run->host : 0;
    }
    if (run->host < run->next_tick)
        return;
    run->next_tick = run->host + TICK + run->host % 97;
    note_unseen(run);
    if (frames)
        scene_sample(&run->scene, MAIN, run->host + 1, frames);
    scene_watermark(&run->scene, run->host - 1);
}

static void launch(struct played *run, const char *frames) {
    catch_up(run, frames);
    run->host += run->plan.dispatch + (run->tracing && !run->shut_at ? COST : 0);
    int64_t start = MAX(run->device, run->host + 10);
    run->device = start + run->plan.kernel;
    if (!run->shut_at) {
        scene_submit(&run->scene, MAIN, run->host, WORK_KERNEL, start, run->device,
                     run->plan.passes_hooks ? NULL : frames)
            ->size = strlen(frames);
    } else if (!run->plan.passes_hooks && !run->burst.launches++) {
        scene_call(&run->scene, MAIN, CALL_LAUNCH, run->host, run->host + 5, frames);
        run->burst =
            (struct burst){scene_time(run->host), 0, MAIN, scene_stack(&run->scene, frames), 1};
    }
    run->host += 5;
    run->burst.end = scene_time(run->host);
}

static void block(struct played *run, enum call_kind kind, int64_t length, const char *frames) {
    if (length > 0)
        scene_call(&run->scene, MAIN, kind, run->host, run->host + length, frames);
    /* A window that opens amid a pause stays open, since it costs nothing. */
    bool reopens = run->shut_at && kind == CALL_SLEEP && length > PERIOD;
    run->host += reopens ? PERIOD / 2 : 0;
    if (reopens)
        note_unseen(run);
    run->shut_at = reopens ? 0 : run->shut_at;
    run->host += MAX(length, 0) - (reopens ? PERIOD / 2 : 0);
}

/* With no call to tell of it, but NVML sees it. */
static void compute(struct played *run, int64_t length, const char *frames) {
    for (int64_t end = run->host + length; run->host < end; run->host += TICK) {
        catch_up(run, frames);
        add(run, (struct event){.type = EVENT_UTILIZATION,
                                .utilization = {scene_time(run->host), scene_time(run->host + TICK),
                                                1, run->plan.stall_percent}});
    }
}

static void sleep_behind_kernel(struct played *run) {
    assert_true(run->shut_at);
    run->device = run->host + run->plan.overlapped + 5000;
    add(run,
        (struct event){.type = EVENT_UTILIZATION,
                       .utilization = {scene_time(run->host), scene_time(run->device), 1, 100}});
    block(run, CALL_SLEEP, run->plan.overlapped, LOOP_LINE(41));
    block(run, CALL_SYNC, run->device - run->host, LOOP_LINE(42));
}

/* The first window shuts amid the first of these. */
static void save_in_parts(struct played *run) {
    int copies = run->plan.save ? run->plan.copies_in_save : 0;
    for (int i = 0; i < copies; i++) {
        if (i == copies / 2 && !run->first_window_end)
            run->first_window_end = run->host - 1;
        catch_up(run, NULL);
        if (!run->shut_at)
            scene_submit(&run->scene, MAIN, run->host, WORK_DOWNLOAD, run->host + 6, run->host + 8,
                         SAVE);
        run->host += 10;
        block(run, CALL_WRITE, run->plan.save / copies, SAVE);
    }
}

static void run_epoch(struct played *run, bool stalls) {
    const struct plan *plan = &run->plan;
    for (int step = 0; step < EPOCH_STEPS; step++) {
        block(run, CALL_SLEEP, plan->loading, IN_DATASET);
        for (int layer = 0; layer < plan->layers; layer++)
            launch(run, LOOP_LINE(20) MODEL);
        launch(run, BACKWARD);
        launch(run, OPTIMIZER);
        if (stalls && step == EPOCH_STEPS / 2 && plan->long_kernel) {
            assert_true(run->shut_at);
            run->device += plan->long_kernel;
        }
        block(run, CALL_SYNC, plan->syncs ? run->device + 3 - run->host : 0, LOOP_LINE(31));
        block(run, CALL_WRITE, plan->saves_first && run->host < 3000 ? plan->save : 0, SAVE);
        if (stalls && step == EPOCH_STEPS / 2 && plan->overlapped)
            sleep_behind_kernel(run);
        int64_t stall = stalls && step == EPOCH_STEPS / 2 ? plan->stall : 0;
        if (plan->stalls_on_cpu)
            compute(run, stall, LOOP_LINE(40));
        else
            block(run, CALL_SLEEP, stall, LOOP_LINE(40));
    }
    for (int i = 0; i < plan->batches * plan->layers; i++)
        launch(run, NAMED MODEL);
    if (plan->copies_in_save)
        save_in_parts(run);
    else
        block(run, CALL_WRITE, plan->save, SAVE);
}

static const struct device_report *play(struct played *run, struct plan plan,
                                        enum tracing tracing) {
    *run = (struct played){.scene = scene_create(), .plan = plan, .tracing = tracing, .host = 100};
    struct catalog *catalog = &run->scene.analysis->catalog;
    int cost = tracing ? COST * 1000 : 0;
    uint32_t fact =
        (uint32_t)VEC_PUSH(&catalog->strings, format_text(FACT_LAUNCH_COST "=%d\n", cost + 1));
    VEC_PUSH(&catalog->facts, (struct facts){0, 0, fact});
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        run_epoch(run, epoch == EPOCHS - 1);
        run->first_window_end = run->first_window_end ? run->first_window_end : run->host;
    }
    run->plan.batches = 0;
    run->plan.save = 0;
    run_epoch(run, false);
    note_unseen(run);
    add(run,
        (struct event){.type = EVENT_UTILIZATION,
                       .utilization = {scene_time(run->host), scene_time(run->host + 1), 1, 9}});
    return scene_explain(&run->scene, true);
}

static struct plan random_plan(uint64_t *seed) {
    struct plan plan = {.dispatch = 15 + (int64_t)next_random(seed, 40),
                        .kernel = 3 + (int64_t)next_random(seed, 40),
                        .layers = 8 + (int)next_random(seed, 20),
                        .syncs = next_random(seed, 2),
                        .batches = (int)next_random(seed, 2) * 300,
                        .save = (int64_t)next_random(seed, 3) * 90000,
                        .stall = (int64_t)next_random(seed, 2) * 700000};
    plan.loading = (int64_t[]){0, 2000, 24900, 30000}[next_random(seed, 4)];
    /* The host stays the limit, or at least never gets a whole epoch ahead. */
    plan.syncs |= plan.kernel > plan.dispatch;
    plan.batches *= plan.kernel <= plan.dispatch;
    return plan;
}

static void assert_share(const struct device_report *device, int64_t ns,
                         const struct device_report *truth, int64_t true_ns) {
    assert_float_equal((double)ns / report_window_ns(device),
                       (double)true_ns / report_window_ns(truth), 0.02);
}

static void assert_alike(const struct device_report *device, const struct device_report *truth) {
    assert_float_equal((double)device->steps / (double)truth->steps, 1, 0.02);
    assert_float_equal(report_step_ns(device) / report_step_ns(truth), 1, 0.02);
    assert_share(device, device->steady.busy_ns, truth, truth->steady.busy_ns);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        assert_share(device, device->steady.causes[cause], truth, truth->steady.causes[cause]);
    for (enum phase_kind phase = PHASE_EVALUATION; phase < LOOP_PHASES; phase++) {
        assert_share(device, device->phases[phase].ns, truth, truth->phases[phase].ns);
        assert_int_equal(device->phases[phase].passes, truth->phases[phase].passes);
    }
}

TEST(windows_and_whole_traces_both_describe_the_unrecorded_job) {
    for (uint64_t turn = 0, seed = 1; turn < 16; turn++) {
        struct plan plan = random_plan(&seed);
        struct played runs[3];
        const struct device_report *truth = play(&runs[UNRECORDED], plan, UNRECORDED);
        for (enum tracing tracing = WHOLE; tracing <= IN_WINDOWS; tracing++) {
            const struct device_report *device = play(&runs[tracing], plan, tracing);
            assert_alike(device, truth);
            assert_int_equal(device->whole.scaled_ns > 0, tracing == IN_WINDOWS);
            assert_int_equal(device->unseen_ns, 0);
            const struct bottleneck *first = runs[tracing].scene.report.bottlenecks.items;
            assert_int_equal(first->cause, runs[UNRECORDED].scene.report.bottlenecks.items->cause);
            if (plan.stall) {
                assert_int_equal(device->stalls->site.line, 40);
                assert_float_equal(device->stalls->ns, truth->stalls->ns, 2e6);
            }
        }
        for (size_t i = 0; i < COUNT_OF(runs); i++)
            scene_free(&runs[i].scene);
    }
}

TEST(a_save_that_a_window_shuts_amid_is_not_scaled) {
    struct plan plan = {.dispatch = 30,
                        .kernel = 10,
                        .layers = 20,
                        .batches = 200,
                        .save = 400000,
                        .copies_in_save = 10};
    struct played whole;
    struct played windows;
    const struct device_report *truth = play(&whole, plan, UNRECORDED);
    assert_alike(play(&windows, plan, IN_WINDOWS), truth);
    scene_free(&whole.scene);
    scene_free(&windows.scene);
}

TEST(predictions_are_of_the_unrecorded_job) {
    struct plan plan = {.dispatch = 5, .kernel = 2, .layers = 40, .loading = 400, .syncs = true};
    double steps_ns[2];
    for (enum tracing tracing = UNRECORDED; tracing <= WHOLE; tracing++) {
        struct played run;
        steps_ns[tracing] = play(&run, plan, tracing)->evidence[CAUSE_DATA_LOADING].removal.step_ns;
        scene_free(&run.scene);
    }
    assert_float_equal(steps_ns[WHOLE] / steps_ns[UNRECORDED], 1, 0.02);
}

TEST(a_phase_that_falls_between_the_replays_excerpts_gets_its_own) {
    struct played run;
    struct plan plan = {.dispatch = 20, .kernel = 5, .layers = 190, .batches = 10};
    const struct device_report *evaluation = play(&run, plan, WHOLE)->parts[PHASE_EVALUATION];
    assert_true(evaluation->replay.is_sound);
    scene_free(&run.scene);
}

TEST(tracing_costs_a_busy_gpu_next_to_nothing) {
    struct played run;
    struct plan plan = {.dispatch = 10, .kernel = 100, .layers = 20, .syncs = true};
    const struct device_report *device = play(&run, plan, WHOLE);
    assert_in_range(device->steady.own_ns, 1, device->steps * COST * MICROSECOND);
    assert_int_equal(run.scene.report.verdict, VERDICT_BUSY);
    scene_free(&run.scene);
}

TEST(a_job_that_passes_the_hooks_by_is_scaled_by_time) {
    struct plan plan = {.dispatch = 30, .kernel = 10, .layers = 30, .passes_hooks = true};
    struct played whole;
    struct played windows;
    const struct device_report *truth = play(&whole, plan, UNRECORDED);
    const struct device_report *device = play(&windows, plan, IN_WINDOWS);
    assert_true(device->whole.scaled_ns > device->whole.window_ns / 3);
    assert_alike(device, truth);
    scene_free(&whole.scene);
    scene_free(&windows.scene);
}

TEST(its_saves_and_stalls_are_found_from_samples_and_nvml) {
    for (uint64_t turn = 0, seed = 2; turn < 12; turn++) {
        struct plan plan = {.dispatch = 40 + (int64_t)next_random(&seed, 20),
                            .kernel = 3 + (int64_t)next_random(&seed, 20),
                            .layers = 25 + (int)next_random(&seed, 20),
                            .save = (int64_t)next_random(&seed, 2) * 300000,
                            .stall = turn % 3 ? 600000 : 2500000,
                            .stalls_on_cpu = turn % 2,
                            .saves_first = turn % 4 == 0,
                            .passes_hooks = true};
        struct played whole;
        struct played windows;
        const struct device_report *truth = play(&whole, plan, UNRECORDED);
        const struct device_report *device = play(&windows, plan, IN_WINDOWS);
        assert_alike(device, truth);
        assert_int_equal(device->unseen_ns, 0);
        assert_int_equal(device->stalls->site.line, 40);
        assert_float_equal(device->stalls->ns, truth->stalls->ns, 2e3 * TICK);
        scene_free(&whole.scene);
        scene_free(&windows.scene);
    }
}

TEST(a_sleep_behind_a_busy_gpu_between_windows_is_not_blamed) {
    for (int passes_hooks = 0; passes_hooks <= 1; passes_hooks++) {
        struct played run;
        struct plan plan = {.dispatch = 45,
                            .kernel = 10,
                            .layers = 20,
                            .overlapped = 200000,
                            .passes_hooks = passes_hooks};
        assert_true(play(&run, plan, IN_WINDOWS)->whole.causes[CAUSE_HOST_WAIT] < MILLISECOND);
        scene_free(&run.scene);
    }
}

TEST(time_at_lines_that_no_window_has_seen_is_not_taken_for_steps) {
    struct played run;
    struct plan plan = {.dispatch = 45,
                        .kernel = 10,
                        .layers = 20,
                        .stall = 200000,
                        .stalls_on_cpu = true,
                        .stall_percent = 30,
                        .passes_hooks = true};
    const struct device_report *device = play(&run, plan, IN_WINDOWS);
    assert_float_equal(device->unseen_ns, 0.2e9, 2e3 * TICK);
    assert_float_equal(device->steps, (EPOCHS + 1) * EPOCH_STEPS, 30);
    scene_free(&run.scene);
}

TEST(a_long_wait_for_the_gpu_between_windows_is_not_idle_time) {
    struct played run;
    struct plan plan = {
        .dispatch = 45, .kernel = 10, .layers = 20, .syncs = true, .long_kernel = 5000000};
    const struct device_report *device = play(&run, plan, IN_WINDOWS);
    assert_true(device->steady.busy_ns > 5 * SECOND && device->steady.idle_ns < 2 * SECOND);
    scene_free(&run.scene);
}

TEST(time_alone_does_not_turn_a_stall_into_work) {
    struct played run;
    struct plan plan = {
        .dispatch = 45, .kernel = 10, .layers = 20, .stall = 60000000, .passes_hooks = true};
    assert_true(play(&run, plan, IN_WINDOWS)->whole.busy_ns < SECOND);
    scene_free(&run.scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_and_whole_traces_both_describe_the_unrecorded_job),
        cmocka_unit_test(a_save_that_a_window_shuts_amid_is_not_scaled),
        cmocka_unit_test(predictions_are_of_the_unrecorded_job),
        cmocka_unit_test(a_phase_that_falls_between_the_replays_excerpts_gets_its_own),
        cmocka_unit_test(tracing_costs_a_busy_gpu_next_to_nothing),
        cmocka_unit_test(a_job_that_passes_the_hooks_by_is_scaled_by_time),
        cmocka_unit_test(its_saves_and_stalls_are_found_from_samples_and_nvml),
        cmocka_unit_test(a_sleep_behind_a_busy_gpu_between_windows_is_not_blamed),
        cmocka_unit_test(time_at_lines_that_no_window_has_seen_is_not_taken_for_steps),
        cmocka_unit_test(a_long_wait_for_the_gpu_between_windows_is_not_idle_time),
        cmocka_unit_test(time_alone_does_not_turn_a_stall_into_work),
    };
    return cmocka_run_group_tests_name("windows", tests, NULL, NULL);
}
