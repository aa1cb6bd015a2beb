/* From the scheduler's counts to what holds loading back. Each step has 10 ms of kernels. */
#include "diagnose/findings.h"
#include "diagnose/list.h"
#include "model_job.h"

#define WAITING LOOP_LINE(10) " " TORCH "utils/data/dataloader.py:1:_get_data"
#define SAVING LOOP_LINE(60) " " TORCH "serialization.py:1:save"
#define SPAWNED LOOP_LINE(10) " /usr/lib/python3.12/multiprocessing/process.py:1:run "
#define IN_WORKER                                                                                  \
    SPAWNED TORCH "utils/data/_utils/worker.py:1:_worker_loop " TORCH                              \
                  "utils/data/_utils/fetch.py:1:fetch data.py:7:__getitem__"

enum { STEPS = 100, STEP = 40000 };

/* Shares are of each worker's time. */
struct machine {
    uint32_t workers;
    uint32_t cores;
    uint32_t worker_cores;
    uint32_t millicores;
    double running;
    double queued;
    double reading;
    double waiting;
    double pool_threads;
    double others; /* cores that other programs take */
    uint32_t faults;
    bool faults_once;
    int64_t epoch_steps; /* if the workers are replaced, and in how many of those they exist */
    int64_t present_steps;
};

static int64_t part(double share) {
    return (int64_t)(share * STEP * MICROSECOND);
}

static void add_usage(struct scene *scene, int64_t at, struct usage usage) {
    usage.start = scene_time(at);
    usage.end = scene_time(at + STEP);
    usage.affinity = (1ULL << usage.cores) - 1;
    VEC_PUSH(&scene->events, (struct event){.type = EVENT_USAGE, .usage = usage});
}

static void run_worker(struct scene *scene, const struct machine *machine, uint32_t thread,
                       int64_t at) {
    int64_t reading = (int64_t)(machine->reading * STEP);
    uint32_t file = scene_target(scene, TARGET_FILE, "/data");
    if (reading)
        scene_call(scene, thread, CALL_READ, at, at + reading, IN_WORKER)->target = file;
    if (machine->waiting > 0)
        scene_call(scene, thread, CALL_WAIT, at, at + (int64_t)(machine->waiting * STEP),
                   IN_WORKER);
    for (int64_t time = reading + 100; time < STEP; time += 5000)
        scene_sample(scene, thread, at + time, IN_WORKER);
    scene_call(scene, thread, CALL_WAKE, at + STEP - 50, at + STEP - 49, IN_WORKER)->object = 64;
    add_usage(
        scene, at,
        (struct usage){.thread = thread,
                       .running = part(machine->running),
                       .queued = part(machine->queued),
                       .cores = machine->worker_cores ? machine->worker_cores : machine->cores,
                       .major_faults =
                           machine->faults_once && at != 50 * (int64_t)STEP ? 0 : machine->faults,
                       .mapped_target = machine->faults ? file : 0});
    if (machine->pool_threads > 0)
        add_usage(scene, at,
                  (struct usage){.thread = thread + 1,
                                 .running = part(machine->running * machine->pool_threads),
                                 .queued = part(machine->queued * machine->pool_threads)});
}

/* Returns its main thread, which a second one follows. `until` is 0 if it does not end. */
static uint32_t add_worker(struct scene *scene, int64_t from, int64_t until) {
    struct catalog *catalog = &scene->analysis->catalog;
    struct process process = {.pid = 300 + (uint32_t)catalog->threads.count,
                              .parent_pid = 100,
                              .python_support = PYTHON_SUPPORTED,
                              .start = scene_time(from),
                              .end = until ? scene_time(until) : 0};
    uint32_t id = (uint32_t)VEC_PUSH(&catalog->processes, process);
    VEC_PUSH(&catalog->threads, (struct thread){id, process.pid, 0});
    return (uint32_t)VEC_PUSH(&catalog->threads, (struct thread){id, process.pid + 1, 0}) - 1;
}

static void add_capacity(struct scene *scene, int64_t at, const struct machine *machine,
                         double used) {
    struct capacity capacity = {scene_time(at),
                                scene_time(at + STEP),
                                part(MAX(machine->cores - used - machine->others, 0)),
                                machine->millicores ? part(1) : 0,
                                machine->cores,
                                machine->millicores};
    VEC_PUSH(&scene->events, (struct event){.type = EVENT_CAPACITY, .capacity = capacity});
}

static const struct device_report *run(struct model_job *job, struct machine machine) {
    *job = job_create();
    struct scene *scene = &job->scene;
    uint32_t first = 0;
    double used = machine.workers * machine.running * (1 + machine.pool_threads) + 0.02;
    for (int64_t at = 0; at < (int64_t)STEPS * STEP; at += STEP) {
        int64_t in_epoch = at % (machine.epoch_steps ? machine.epoch_steps * STEP : INT64_MAX);
        bool is_present = !machine.epoch_steps || in_epoch < machine.present_steps * STEP;
        if (!in_epoch)
            first = (uint32_t)scene->analysis->catalog.threads.count;
        for (uint32_t i = 0; !in_epoch && i < machine.workers; i++)
            add_worker(scene, at, machine.epoch_steps ? at + machine.present_steps * STEP : 0);
        for (uint32_t i = 0; is_present && i < machine.workers; i++)
            run_worker(scene, &machine, first + 2 * i, at);
        job->clock = at;
        job_launch(job, 5000, LOOP_LINE(20));
        job_launch(job, 5000, OPTIMIZER);
        if (is_present)
            job_call(job, CALL_WAIT, at + STEP - 10 - job->clock, WAITING)->object = 64;
        else
            job_call(job, CALL_SLEEP, at + STEP - 10 - job->clock, LOOP_LINE(50));
        add_usage(scene, at,
                  (struct usage){.thread = MAIN, .running = part(0.02), .cores = machine.cores});
        add_capacity(scene, at, &machine, used);
    }
    return job_explain(job);
}

static void assert_finds(struct machine machine, const struct diagnosis *diagnosis,
                         uint32_t advised, double step_ms) {
    struct model_job job;
    const struct device_report *device = run(&job, machine);
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    assert_int_equal(device->workers, machine.workers);
    finding_list findings = findings_of(&job.scene.report);
    assert_string_equal(findings.items->diagnosis->id, diagnosis->id);
    assert_int_equal(findings.items->workers, advised);
    findings_free(&findings);
    assert_int_equal(device->worker_activity.hottest[0].site.line, 7);
    if (step_ms > 0)
        assert_near(evidence->predicted_speedup, STEP / 1000.0 / step_ms, 0.03);
    else
        assert_true(evidence->predicted_speedup == 0);
    scene_free(&job.scene);
}

TEST(free_cores_call_for_as_many_workers_as_keep_up) {
    assert_finds((struct machine){.workers = 2, .cores = 32, .running = 1}, &TOO_FEW_WORKERS, 10,
                 10);
}

TEST(no_more_workers_are_advised_than_there_are_cores) {
    assert_finds((struct machine){.workers = 2, .cores = 4, .running = 1}, &TOO_FEW_WORKERS, 4,
                 20.2);
}

TEST(with_the_cores_used_up_the_hottest_line_must_get_cheaper) {
    assert_finds((struct machine){.workers = 4, .cores = 4, .running = 0.99, .queued = 0.01},
                 &COSTLY_SAMPLES, 0, 10);
}

TEST(workers_on_one_core_are_confined) {
    assert_finds(
        (struct machine){
            .workers = 2, .cores = 8, .worker_cores = 1, .running = 0.5, .queued = 0.5},
        &CPU_AFFINITY, 0, 20);
}

TEST(one_worker_on_a_core_of_its_own_is_not) {
    assert_finds((struct machine){.workers = 1, .cores = 8, .worker_cores = 1, .running = 1},
                 &TOO_FEW_WORKERS, 5, 10);
}

TEST(a_quota_that_runs_out_is_named) {
    assert_finds(
        (struct machine){
            .workers = 2, .cores = 8, .millicores = 1000, .running = 0.49, .queued = 0.51},
        &CPU_QUOTA, 0, 19.6);
}

TEST(pools_of_threads_oversubscribe_and_get_no_prediction) {
    assert_finds(
        (struct machine){
            .workers = 4, .cores = 4, .running = 0.12, .queued = 0.88, .pool_threads = 7},
        &THREAD_POOLS, 0, 0);
}

TEST(reads_off_a_core_are_slow_storage) {
    assert_finds((struct machine){.workers = 2, .cores = 8, .running = 0.4, .reading = 0.6},
                 &SLOW_STORAGE, 0, 16);
}

TEST(so_are_major_faults) {
    assert_finds((struct machine){.workers = 2, .cores = 8, .running = 0.4, .faults = 100},
                 &SLOW_STORAGE, 0, 16);
}

TEST(one_burst_of_faults_explains_no_more_than_its_own_time) {
    struct model_job job;
    const struct device_report *device = run(
        &job, (struct machine){
                  .workers = 2, .cores = 8, .running = 0.4, .faults = 100, .faults_once = true});
    assert_in_range(device->loader.storage_ns, 1, device->loader.busy_ns / 50);
    scene_free(&job.scene);
}

TEST(reads_from_the_page_cache_are_not) {
    assert_finds((struct machine){.workers = 2, .cores = 32, .running = 1, .reading = 0.6},
                 &TOO_FEW_WORKERS, 10, 10);
}

TEST(idle_workers_are_not_too_few) {
    assert_finds((struct machine){.workers = 2, .cores = 8, .running = 0.3, .waiting = 0.7},
                 &UNEVEN_SUPPLY, 0, 0);
}

TEST(the_time_between_bursts_stays) {
    assert_finds((struct machine){.workers = 2, .cores = 32, .running = 0.75, .waiting = 0.25},
                 &TOO_FEW_WORKERS, 14, 14.3);
}

TEST(cores_taken_by_other_programs_are_no_oversubscription) {
    struct model_job job;
    const struct device_report *device = run(
        &job,
        (struct machine){.workers = 4, .cores = 4, .running = 0.3, .queued = 0.7, .others = 2.78});
    assert_ptr_equal(device->evidence[CAUSE_DATA_LOADING].diagnosis, &COSTLY_SAMPLES);
    scene_free(&job.scene);
}

TEST(workers_that_come_and_go_are_counted_while_they_exist) {
    struct model_job job;
    const struct device_report *device =
        run(&job,
            (struct machine){
                .workers = 2, .cores = 2, .running = 0.99, .epoch_steps = 20, .present_steps = 12});
    assert_int_equal(device->workers, 2);
    assert_near(device->loader.busy_share, 1, 0.02);
    assert_ptr_equal(device->evidence[CAUSE_DATA_LOADING].diagnosis, &COSTLY_SAMPLES);
    scene_free(&job.scene);
}

struct own_loading {
    int64_t loading;
    int64_t saving; /* off a core, and with faults */
    unsigned tensors;
    double pool; /* the cores that it spins on */
};

/* On two cores, with a wait for the GPU that fills the step. */
static const struct device_report *run_without_workers(struct model_job *job,
                                                       struct own_loading own) {
    *job = job_create();
    struct scene *scene = &job->scene;
    struct catalog *catalog = &scene->analysis->catalog;
    uint32_t pool = (uint32_t)VEC_PUSH(
        &catalog->threads, (struct thread){catalog->threads.items[MAIN].process, 200, 0});
    uint32_t file = scene_target(scene, TARGET_FILE, "/out/last.pt");
    double running = 1 - (double)own.saving / STEP;
    for (int64_t at = 0; at < (int64_t)STEPS * STEP; at += STEP) {
        job->clock = at;
        job_compute(job, own.loading, IN_DATASET);
        for (unsigned i = 0; i < own.tensors; i++)
            job_upload(job, 5, LOOP_LINE(15));
        job_launch(job, 1000, LOOP_LINE(20));
        job_launch(job, at + STEP - own.saving - job->clock - 1100, OPTIMIZER);
        job_sync(job, LOOP_LINE(35));
        if (own.saving) {
            scene_sample(scene, MAIN, job->clock + 1, SAVING);
            job_call(job, CALL_WRITE, own.saving, SAVING)->target = file;
        }
        add_usage(scene, at,
                  (struct usage){.thread = MAIN,
                                 .running = part(running),
                                 .cores = 2,
                                 .major_faults = own.saving ? 10 : 0});
        add_usage(scene, at, (struct usage){.thread = pool, .running = part(own.pool), .cores = 2});
        add_capacity(scene, at, &(struct machine){.cores = 2}, running + own.pool);
    }
    return job_explain(job);
}

static uint32_t workers_advised(struct own_loading own) {
    struct model_job job;
    run_without_workers(&job, own);
    finding_list findings = findings_of(&job.scene.report);
    assert_string_equal(findings.items->detail, "in_training_thread");
    uint32_t workers = findings.items->workers;
    findings_free(&findings);
    scene_free(&job.scene);
    return workers;
}

TEST(a_pool_that_spins_leaves_its_cores_to_workers) {
    assert_int_equal(workers_advised((struct own_loading){.loading = 30000, .pool = 0.95}), 2);
}

TEST(no_worker_is_advised_whose_tensors_cost_more_to_take_than_to_load) {
    assert_int_equal(workers_advised((struct own_loading){.loading = 7000, .tensors = 1}), 1);
    assert_int_equal(workers_advised((struct own_loading){.loading = 7000, .tensors = 16}), 0);
}

TEST(the_writes_of_a_checkpoint_are_no_part_of_loading) {
    struct model_job job;
    const struct device_report *device =
        run_without_workers(&job, (struct own_loading){.loading = 10000, .saving = 20000});
    assert_true(device->loader.is_measured && device->loader.storage_ns == 0);
    assert_ptr_equal(device->evidence[CAUSE_DATA_LOADING].diagnosis, &IN_TRAINING_THREAD);
    scene_free(&job.scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_cores_call_for_as_many_workers_as_keep_up),
        cmocka_unit_test(no_more_workers_are_advised_than_there_are_cores),
        cmocka_unit_test(with_the_cores_used_up_the_hottest_line_must_get_cheaper),
        cmocka_unit_test(workers_on_one_core_are_confined),
        cmocka_unit_test(one_worker_on_a_core_of_its_own_is_not),
        cmocka_unit_test(a_quota_that_runs_out_is_named),
        cmocka_unit_test(pools_of_threads_oversubscribe_and_get_no_prediction),
        cmocka_unit_test(reads_off_a_core_are_slow_storage),
        cmocka_unit_test(so_are_major_faults),
        cmocka_unit_test(one_burst_of_faults_explains_no_more_than_its_own_time),
        cmocka_unit_test(reads_from_the_page_cache_are_not),
        cmocka_unit_test(idle_workers_are_not_too_few),
        cmocka_unit_test(the_time_between_bursts_stays),
        cmocka_unit_test(cores_taken_by_other_programs_are_no_oversubscription),
        cmocka_unit_test(workers_that_come_and_go_are_counted_while_they_exist),
        cmocka_unit_test(a_pool_that_spins_leaves_its_cores_to_workers),
        cmocka_unit_test(no_worker_is_advised_whose_tensors_cost_more_to_take_than_to_load),
        cmocka_unit_test(the_writes_of_a_checkpoint_are_no_part_of_loading),
    };
    return cmocka_run_group_tests_name("loader", tests, NULL, NULL);
}
