/* Whose time it is: libraries known by their frames, and other threads by what they do. */
#include "diagnose/findings.h"
#include "model_job.h"
#include "util/text.h"

#define PACKAGES "/env/lib/python3.12/site-packages/"
#define IN_THREAD "/usr/lib/python3.12/threading.py:1:_bootstrap_inner "
#define ON_QUEUE LOOP_LINE(10) " /usr/lib/python3.12/queue.py:1:get"

enum { STEPS = 20, PAUSE = 10000 };

static void train(struct model_job *job) {
    job_launch(job, 1000, LOOP_LINE(20));
    job_launch(job, 1000, OPTIMIZER);
    job_sync(job, LOOP_LINE(35));
}

static const struct cause_evidence *assert_first_finding(struct model_job *job, enum cause cause,
                                                         uint32_t line) {
    const struct device_report *device = job_explain(job);
    assert_int_equal(job->scene.report.bottlenecks.items[0].cause, cause);
    assert_int_equal(device->evidence[cause].sites[0].site.line, line);
    return &device->evidence[cause];
}

TEST(loggers_are_known_by_their_frames) {
#define CALLING(frames) LOOP_LINE(40) " " PACKAGES frames
    static const struct {
        const char *frames;
        const char *label;
    } LOGGERS[] = {
        {IN_LOGGER, "Python's logging module"},
        {CALLING("tqdm/std.py:1:set_postfix"), "tqdm"},
        {CALLING("rich/console.py:1:print"), "rich"},
        {CALLING("torch/utils/tensorboard/writer.py:1:add_scalar"), "TensorBoard's writer"},
        {CALLING("wandb/sdk/wandb_run.py:1:log"), "Weights & Biases"},
        {CALLING("mlflow/tracking/fluent.py:1:log_metric"), "MLflow"},
        {CALLING("lightning/fabric/loggers/csv_logs.py:1:save"), "Lightning's loggers"},
        {CALLING("lightning/pytorch/core/module.py:1:log"), "Lightning's self.log"},
        {CALLING("pytorch_lightning/loggers/wandb.py:1:log_metrics " PACKAGES "wandb/a.py:1:log"),
         "Lightning's loggers"},
        {CALLING("transformers/trainer.py:1:train " PACKAGES "transformers/trainer.py:2:log"),
         "the Transformers trainer's logging"},
    };
    for (size_t i = 0; i < COUNT_OF(LOGGERS); i++) {
        struct model_job job = job_create();
        for (int step = 0; step < STEPS; step++) {
            train(&job);
            job_compute(&job, PAUSE, LOGGERS[i].frames);
        }
        enum library library = assert_first_finding(&job, CAUSE_LOGGING, 40)->library;
        assert_string_equal(library_words(library).label, LOGGERS[i].label);
        scene_free(&job.scene);
    }
}

TEST(all_of_plotting_is_output) {
    struct model_job job = job_create();
    for (int step = 0; step < STEPS; step++) {
        train(&job);
        job_compute(&job, PAUSE, LOOP_LINE(40) " " PACKAGES "matplotlib/pyplot.py:1:figure");
    }
    assert_first_finding(&job, CAUSE_LOGGING, 40);
    scene_free(&job.scene);
}

TEST(pauses_in_a_few_steps_are_counted) {
    for (int every = 1; every <= 5; every += 4) {
        struct model_job job = job_create();
        for (int step = 0; step <= STEPS; step++) {
            train(&job);
            job_compute(&job, step % every == every / 2 ? 5 * PAUSE : 0, IN_LOGGER);
        }
        job_explain(&job);
        finding_list findings = findings_of(&job.scene.report);
        assert_int_equal(
            starts_with(findings.items->evidence.items[0], "It comes in 4 pauses of 50."),
            every == 5);
        findings_free(&findings);
        scene_free(&job.scene);
    }
}

TEST(saving_an_image_is_output_except_in_a_loader) {
#define SAVING " " PACKAGES "PIL/Image.py:1:save"
    for (int loads = 0; loads < 2; loads++) {
        struct model_job job = job_create();
        for (int step = 0; step < STEPS; step++) {
            train(&job);
            job_compute(&job, PAUSE, loads ? IN_DATASET SAVING : LOOP_LINE(7) SAVING);
        }
        assert_first_finding(&job, loads ? CAUSE_DATA_LOADING : CAUSE_LOGGING, 7);
        scene_free(&job.scene);
    }
}

TEST(work_between_writes_is_no_dispatch_after_a_sync) {
#define ENCODING                                                                                   \
    LOOP_LINE(40) " " TORCH "utils/_contextlib.py:1:decorate_context " PACKAGES "codec/a.py:1:put"
    struct model_job job = job_create();
    uint32_t file = scene_target(&job.scene, TARGET_FILE, "/out/sample.png");
    for (int step = 0; step < STEPS; step++) {
        train(&job);
        job_launch(&job, 10, LOOP_LINE(40));
        job_read_back(&job, LOOP_LINE(40));
        for (int chunk = 0; chunk < 10; chunk++) {
            job_call(&job, CALL_WRITE, 10, ENCODING)->target = file;
            job_compute(&job, PAUSE / 2, ENCODING);
        }
    }
    const struct device_report *device = job_explain(&job);
    assert_true(device->evidence[CAUSE_SYNC].ns * 4 < report_period(device)->idle_ns);
    scene_free(&job.scene);
}

TEST(a_line_that_logs_has_one_finding_for_its_read_backs_and_waits) {
    struct model_job job = job_create();
    for (int step = 0; step < STEPS; step++) {
        train(&job);
        job_launch(&job, 10, LOOP_LINE(40));
        job_read_back(&job, IN_LOGGER);
        job_compute(&job, PAUSE, IN_LOGGER);
        job_call(&job, CALL_WAIT, PAUSE / 4, LOOP_LINE(40));
    }
    assert_first_finding(&job, CAUSE_LOGGING, 40);
    assert_int_equal(job.scene.report.bottlenecks.count, 1);
    scene_free(&job.scene);
}

TEST(a_function_that_sends_metrics_to_a_server_is_logging) {
    struct model_job job = job_create();
    uint32_t socket = scene_target(&job.scene, TARGET_SOCKET, "socket");
    for (int step = 0; step < STEPS; step++) {
        train(&job);
        job_call(&job, CALL_WRITE, 10, LOOP_LINE(40) " train.py:5:log_metrics")->target = socket;
        job_call(&job, CALL_READ, PAUSE, LOOP_LINE(40) " train.py:5:log_metrics")->target = socket;
    }
    const struct cause_evidence *evidence = assert_first_finding(&job, CAUSE_LOGGING, 5);
    assert_near((double)evidence->socket_ns, (double)evidence->ns, 0.01);
    scene_free(&job.scene);
}

/* The loop waits while another thread runs line 5. */
static struct call *wait_for_helper(struct model_job *job, enum call_kind kind,
                                    const char *frames) {
    for (int64_t at = 500; at < PAUSE; at += 1000)
        scene_sample(&job->scene, HELPER, job->clock + at, IN_THREAD "side.py:5:run");
    return job_call(job, kind, PAUSE, frames);
}

static void assert_lock_holder_is(enum cause cause, bool writes) {
    struct model_job job = job_create();
    uint32_t log = scene_target(&job.scene, TARGET_FILE, "/out/metrics.jsonl");
    for (int step = 0; step < STEPS; step++) {
        if (writes)
            scene_call(&job.scene, HELPER, CALL_WRITE, job.clock, job.clock + 10,
                       IN_THREAD "side.py:9:run")
                ->target = log;
        train(&job);
        wait_for_helper(&job, CALL_INTERPRETER_LOCK, LOOP_LINE(35));
    }
    const struct cause_evidence *evidence = assert_first_finding(&job, cause, 5);
    assert_int_equal(evidence->lock_ns, evidence->ns);
    scene_free(&job.scene);
}

TEST(a_thread_that_holds_the_lock_is_blamed_at_its_own_line) {
    assert_lock_holder_is(CAUSE_HOST_WAIT, false);
}

TEST(if_it_writes_a_log_that_is_logging) {
    assert_lock_holder_is(CAUSE_LOGGING, true);
}

static void assert_queue_is(enum cause cause, bool uploads) {
    struct model_job job = job_create();
    for (int step = 0; step < STEPS; step++) {
        wait_for_helper(&job, CALL_WAIT, ON_QUEUE)->object = 64;
        scene_call(&job.scene, HELPER, CALL_WAKE, job.clock - 20, job.clock - 19,
                   IN_THREAD "side.py:6:run")
            ->object = 64;
        if (uploads)
            job_upload(&job, 10, LOOP_LINE(11));
        train(&job);
    }
    assert_first_finding(&job, cause, 5);
    scene_free(&job.scene);
}

TEST(a_queue_before_an_upload_is_a_loaders) {
    assert_queue_is(CAUSE_DATA_LOADING, true);
}

TEST(with_no_upload_it_is_not) {
    assert_queue_is(CAUSE_HOST_COMPUTE, false);
}

TEST(a_training_thread_with_no_core_is_waiting) {
    struct model_job job = job_create();
    for (int step = 0; step < STEPS; step++) {
        train(&job);
        job_compute(&job, PAUSE, LOOP_LINE(50));
    }
    struct usage usage = {scene_time(0), scene_time(job.clock), job.clock * 250, job.clock * 750,
                          .thread = MAIN};
    VEC_PUSH(&job.scene.events, (struct event){.type = EVENT_USAGE, .usage = usage});
    const struct cause_evidence *evidence = assert_first_finding(&job, CAUSE_HOST_WAIT, 0);
    assert_near((double)evidence->core_ns,
                3.0 * (double)job.scene.report.bottlenecks.items[1].idle_ns, 0.02);
    /* The CPU work is still a fault on a free core. */
    assert_int_equal(evidence->covered_causes, 0);
    scene_free(&job.scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loggers_are_known_by_their_frames),
        cmocka_unit_test(all_of_plotting_is_output),
        cmocka_unit_test(pauses_in_a_few_steps_are_counted),
        cmocka_unit_test(saving_an_image_is_output_except_in_a_loader),
        cmocka_unit_test(work_between_writes_is_no_dispatch_after_a_sync),
        cmocka_unit_test(a_line_that_logs_has_one_finding_for_its_read_backs_and_waits),
        cmocka_unit_test(a_function_that_sends_metrics_to_a_server_is_logging),
        cmocka_unit_test(a_thread_that_holds_the_lock_is_blamed_at_its_own_line),
        cmocka_unit_test(if_it_writes_a_log_that_is_logging),
        cmocka_unit_test(a_queue_before_an_upload_is_a_loaders),
        cmocka_unit_test(with_no_upload_it_is_not),
        cmocka_unit_test(a_training_thread_with_no_core_is_waiting),
    };
    return cmocka_run_group_tests_name("purposes", tests, NULL, NULL);
}
