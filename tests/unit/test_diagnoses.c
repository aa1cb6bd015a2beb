/* One case for each diagnosis: the least evidence that calls for it, and words from its fix. */
#include "check.h"
#include "diagnose/findings.h"
#include "diagnose/list.h"
#include "diagnose/setup/blockers.h"

/* Ten steps of 100 ms, in each of which the GPU is idle for 60. */
#define IDLE (600 * MILLISECOND)
#define MS ((double)MILLISECOND)
#define CORES(count)                                                                               \
    .ranks = 1, .permitted = count, .free = count, .allowed = count, .usable = count
#define LOADER(...)                                                                                \
    { .is_measured = true, .busy_ns = 100 * MS, __VA_ARGS__ }

static const struct idle_case {
    const char *id;
    const char *in_fix;
    enum cause cause;
    uint32_t workers;
    struct cause_evidence idle;
    struct loader loader;
    struct period_summary steady;
    struct exchange exchange;
    const char *environment;
    bool is_dropped;
} IDLE_CASES[] = {
    {"worker_restart", "persistent_workers", CAUSE_DATA_LOADING, .loader.restart_ns = 31 * MS},
    {"cpu_quota", "from 1 core to 3", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.cores = {CORES(8), .quota = 1, .throttled_share = 0.5})},
    {"cpu_quota", "from 1 core to 2", CAUSE_HOST_WAIT,
     .loader.cores = {CORES(8), .quota = 1, .throttled_share = 0.5}},
    {"cpu_affinity", "all 8 cores", CAUSE_DATA_LOADING, .workers = 2,
     .loader =
         LOADER(.allowed_cores = 1, .queued_ns = 50 * MS, .cores = {CORES(8), .runnable = 2})},
    {"thread_pools", "OMP_NUM_THREADS=1", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.pool_threads = 16, .cores = {CORES(2)})},
    {"too_many_workers", "each sample cheaper", CAUSE_DATA_LOADING, .workers = 16,
     .loader = LOADER(.queued_ns = 80 * MS, .cores = {CORES(2), .runnable = 16})},
    {"uneven_supply", "prefetch_factor", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.busy_share = 0.5, .cores = {CORES(8)})},
    {"slow_storage", "local disk", CAUSE_DATA_LOADING,
     .loader = LOADER(.storage_ns = 50 * MS, .cores = {CORES(8)})},
    {"in_training_thread", "num_workers=2", CAUSE_DATA_LOADING,
     .idle.loading = LOADING_IN_TRAINING_THREAD},
    {"too_few_workers", "num_workers=3", CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 1, .cores = {CORES(8)})},
    {"costly_samples", "each sample cheaper", CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 1, .cores = {CORES(1)})},
    {"unseen_workers", "add workers if", .cause = CAUSE_DATA_LOADING},
    {"slow_loading", "record that part", CAUSE_DATA_LOADING, .is_dropped = true},
    {"copies_for_output", "copy less often", CAUSE_TRANSFER, .idle.purpose = CAUSE_LOGGING},
    {"copies_too_long", "keeping this data on the GPU", CAUSE_TRANSFER,
     .steady.uploads.all.ns = IDLE},
    {"exposed_copies", "non_blocking=True", .cause = CAUSE_TRANSFER},
    {"exposed_copies", "non_blocking=True", CAUSE_TRANSFER, .is_dropped = true},
    {"unnamed_output", "binary form", CAUSE_LOGGING, .idle.has_unnamed_files = true},
    {"log_fsync", "drop the fsync", CAUSE_LOGGING, .idle.fsync_ns = IDLE},
    {"blocked_output", "slow reader", CAUSE_LOGGING, .idle = {.place = "pipe", .stalled_ns = IDLE}},
    {"logging_thread", "logging thread", CAUSE_LOGGING, .idle.lock_ns = IDLE},
    {"frequent_logging", "log less", .cause = CAUSE_LOGGING},
    {"frequent_checkpoints", "save less often", .cause = CAUSE_CHECKPOINT},
    {"data_dependent_shapes", "masks", CAUSE_SYNC, .idle.removal.syncs_needed = 10},
    {"repeated_checks", "combine them", CAUSE_SYNC,
     .idle.removal = {.syncs_deciding = 20, .deciding_per_step = 2}},
    {"branch_on_value", "torch.where", CAUSE_SYNC,
     .idle.removal = {.syncs_deciding = 10, .deciding_per_step = 1}},
    {"blocking_uploads", "these tensors", CAUSE_SYNC, .idle.after_upload_ns = IDLE},
    {"read_backs", "keep values on the GPU", .cause = CAUSE_SYNC},
    {"blocking_launches", "unset", CAUSE_LAUNCH, .environment = "CUDA_LAUNCH_BLOCKING=1\n"},
    {"small_graphs", "graphs already", CAUSE_LAUNCH, .steady.graphs = 10},
    {"launch_bound", "CUDA graph", .cause = CAUSE_LAUNCH},
    {"allocation", "empty_cache", .cause = CAUSE_ALLOCATION},
    {"recompiling", "input shapes", .cause = CAUSE_COMPILE},
    {"cpu_work", "out of the loop", .cause = CAUSE_HOST_COMPUTE},
    {"interpreter_lock", "another process", CAUSE_HOST_WAIT, .idle.lock_ns = IDLE},
    {"no_free_core", "a core", CAUSE_HOST_WAIT, .idle.core_ns = IDLE * 2 / 5},
    {"no_free_core", "a core", CAUSE_HOST_WAIT,
     .idle = {.core_ns = IDLE * 3 / 5, .sleeping_ns = IDLE * 2 / 5}},
    {"host_waits", "remove the wait", CAUSE_HOST_WAIT,
     .idle = {.core_ns = IDLE * 2 / 5, .sleeping_ns = IDLE * 2 / 5}},
    {"garbage_collection", "gc.freeze", .cause = CAUSE_GC},
    {"profiler_overhead", "none is needed", .cause = CAUSE_PROFILER},
    {"other_gpu", "share the work", CAUSE_PEER_WAIT, .idle.other_gpu_ns = IDLE},
    {"host_exchange", "overlap the exchange", .cause = CAUSE_PEER_WAIT},
    {"slow_rank_kernels", "even out", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_BY_KERNELS}},
    {"rank_starts_late", "several steps", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_FROM_START}},
    {"late_rank", "compare this rank", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .lateness = LATE_UNEXPLAINED}},
    {"pipeline_bubbles", "micro-batches", CAUSE_PEER_WAIT,
     .exchange = {.waiting_ns = MS, .is_in_pipeline = true}},
    {"ranks_take_turns", "equally long", CAUSE_PEER_WAIT, .exchange.waiting_ns = MS},
};

static struct device_report *add_device(struct report *report, struct period_summary steady) {
    steady.window_ns = SECOND;
    steady.idle_ns = IDLE;
    steady.busy_ns = SECOND - IDLE;
    VEC_PUSH(&report->devices, (struct device_report){.rank = -1,
                                                      .uuid = "",
                                                      .environment = "",
                                                      .has_steps = true,
                                                      .steps = 10,
                                                      .steady = steady});
    return VEC_LAST(&report->devices);
}

/* Frees the report. */
static void expect_only(struct report *report, const char *id, const char *in_fix) {
    finding_list findings = findings_of(report);
    assert_int_equal(findings.count, 1);
    assert_string_equal(findings.items->diagnosis->id, id);
    assert_true(findings.items->headline[0]);
    if (!contains(findings.items->fix, in_fix))
        fail_msg("%s: %s", id, findings.items->fix);
    findings_free(&findings);
    report_free(report);
}

static void expect_on_idle_time(const struct idle_case *each) {
    struct report report = {0};
    struct device_report *device = add_device(&report, each->steady);
    device->workers = each->workers;
    device->loader = each->loader;
    device->exchange = each->exchange;
    device->environment = each->environment ? each->environment : "";
    struct cause_evidence *idle = &device->evidence[each->cause];
    *idle = each->idle;
    idle->ns = idle->avoidable_ns = IDLE;
    struct evidence evidence = evidence_of_idle(device, each->cause);
    idle->diagnosis = each->is_dropped ? NULL : first_diagnosis(SCOPE_IDLE, &evidence);
    VEC_PUSH(&report.bottlenecks,
             (struct bottleneck){.cause = each->cause,
                                 .idle_ns = IDLE,
                                 .waiting_ns = (int64_t)each->exchange.waiting_ns});
    expect_only(&report, each->id, each->in_fix);
}

TEST(idle_time) {
    for (size_t i = 0; i < COUNT_OF(IDLE_CASES); i++)
        expect_on_idle_time(&IDLE_CASES[i]);
    enum library tqdm = 1;
    while (strcmp(library_label(tqdm), "tqdm") != 0)
        tqdm++;
    expect_on_idle_time(&(struct idle_case){"logging_library", "mininterval", CAUSE_LOGGING,
                                            .idle = {.library = tqdm, .library_ns = IDLE}});
}

TEST(hangs) {
    static const struct {
        const char *id;
        const char *in_fix;
        bool gpu_has_work;
        uint8_t call;
    } CASES[] = {{"hang_on_gpu", "a collective", true, CALL_SYNC},
                 {"hang_in_wait", "should have ended", false, CALL_WAIT},
                 {"hang_in_code", "a loop", false, 0}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct report report = {0};
        struct hang hang = {.ns = SECOND, .gpu_has_work = CASES[i].gpu_has_work};
        VEC_PUSH(&hang.threads, (struct stuck_thread){
                                    .name = "", .call = "", .target = "", .kind = CASES[i].call});
        VEC_PUSH(&report.hangs, hang);
        expect_only(&report, CASES[i].id, CASES[i].in_fix);
    }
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

TEST(unused_gpu) {
    static const struct {
        const char *id;
        const char *in_fix;
        const char *facts;
        struct build build;
    } CASES[] = {
        {"cpu_build", "pip install torch", "", .build.kind = BUILD_CPU},
        {"missing_library",
         "--force-reinstall",
         "",
         {.kind = BUILD_CUDA, .fault.kind = FAULT_MISSING}},
        {"stub_driver", "LD_PRELOAD",
         .facts = "driver.state=stub\ndriver.other_copy=/a/libcuda.so.1\n"},
        {"driver_off_path", "Add /a to",
         .facts =
             "driver.state=absent\ndriver.other_copy=/a/libcuda.so.1\nhost.has_device_files=1\n"},
        {"no_driver", "driver", .facts = "driver.state=absent\n"},
        {"broken_driver", "dmesg", .facts = "driver.state=failed\n"},
        {"no_gpu", "nvidia-smi", .facts = "driver.state=no_gpu\nhost.cards=1\n"},
        {"driver_too_old",
         "release 580",
         "driver.cuda=12020\n",
         {.kind = BUILD_CUDA, .cuda = "13.0"}},
        {"hidden_gpus", "Unset", .facts = "visible=\n"},
        {"jax_platforms",
         "set it to cuda",
         "jax_platforms=cpu\n",
         {.module = "jax", .kind = BUILD_CUDA}},
        {"unopened_library",
         "--force-reinstall",
         "",
         {.kind = BUILD_CUDA, .fault = {FAULT_MISSING, .is_opened_late = true}}},
        {"never_asked", "model.to('cuda')", .facts = "job.has_started_cuda=1\n"},
        {"unexplained_unused", "gpuwhy doctor", .facts = ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct setup_check *check = allocate(sizeof *check);
        char *facts = format_text("%sbuild.0.module=%s\n", CASES[i].facts,
                                  CASES[i].build.module ? CASES[i].build.module : "torch");
        survey_read(&check->survey, facts);
        free(facts);
        struct build *build = check->survey.builds;
        build->kind = CASES[i].build.kind;
        build->cuda = CASES[i].build.cuda ? CASES[i].build.cuda : "";
        build->fault.kind = CASES[i].build.fault.kind;
        build->fault.is_opened_late = CASES[i].build.fault.is_opened_late;
        check->build = build;
        blockers_find(check);
        assert_int_equal(check->blockers.count, 1);
        expect_only(&(struct report){.verdict = VERDICT_UNUSED, .unused.check = check}, CASES[i].id,
                    CASES[i].in_fix);
    }
}

/* Looking one up relies on this. */
TEST(each_choice_ends_with_one_diagnosis_that_always_applies) {
    for (enum diagnosis_scope scope = SCOPE_IDLE; scope <= SCOPE_UNUSED; scope++) {
        if (scope == SCOPE_MACHINE || scope == SCOPE_BUILD)
            continue;
        for (enum cause cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++) {
            const struct diagnosis *last = NULL;
            for (const struct diagnosis *const *each = DIAGNOSES; *each; each++) {
                if ((*each)->scope != scope ||
                    (scope == SCOPE_IDLE && !((*each)->causes & CAUSE_BIT(cause))))
                    continue;
                assert_true(!last || last->applies);
                last = *each;
            }
            assert_true(last && !last->applies &&
                        (scope != SCOPE_IDLE || (last->label && last->headline && last->fix)));
        }
    }
}

TEST(none_has_members_that_its_scope_would_ignore) {
    for (const struct diagnosis *const *each = DIAGNOSES; *each; each++) {
        const struct diagnosis *it = *each;
        assert_true(it->scope == SCOPE_IDLE || !(it->change || it->step_after || it->causes));
        assert_true(!it->could_overlap || !it->applies);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_has_members_that_its_scope_would_ignore),
        cmocka_unit_test(idle_time),
        cmocka_unit_test(hangs),
        cmocka_unit_test(gpus),
        cmocka_unit_test(unused_gpu),
        cmocka_unit_test(each_choice_ends_with_one_diagnosis_that_always_applies),
    };
    return cmocka_run_group_tests_name("diagnoses", tests, NULL, NULL);
}
