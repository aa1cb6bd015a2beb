#include "diagnosis_cases.h"

#define WITH(name, ...)                                                                            \
    static void name(struct device_report *device) {                                               \
        device->launches = (struct launches){.is_pytorch = true, __VA_ARGS__};                     \
    }

WITH(anomalies, .anomaly_cause = CAUSE_SYNC)
WITH(unfused, .speedups = {[REMEDY_FUSE] = 1.2, [REMEDY_GRAPH] = 2})
WITH(barely_unfused, .speedups = {[REMEDY_FUSE] = 1.02, [REMEDY_GRAPH] = 2})
WITH(zeroing, .speedups = {[REMEDY_SET_TO_NONE] = 1.1, [REMEDY_GRAPH] = 2})
WITH(loader, .uses_loader = true, .batch_factor = 2,
     .speedups = {[REMEDY_BATCH] = 2, [REMEDY_GRAPH] = 2})
WITH(no_known_batch, .batch_factor = 2, .speedups = {[REMEDY_BATCH] = 2, [REMEDY_GRAPH] = 2})
WITH(prompts, .generates = true, .batch_factor = 8, .speedups[REMEDY_BATCH] = 8)
WITH(read_backs, .read_backs = 40, .eager[PART_OTHER] = 5000)
WITH(shapes, .shapes_vary = true, .runs_layers = true)
WITH(some_graphs, .replays_graphs = true, .graphed = 30, .eager[PART_OPTIMIZER] = 5)
WITH(generation, .generates = true, .shapes_vary = true, .read_backs = 1)
WITH(static_cache, .generates = true, .has_static_cache = true)
WITH(compiled, .is_compiled = true)

static const struct idle_case CASES[] = {
    {"anomaly_mode", "set_detect_anomaly", CAUSE_SYNC, .prepare = anomalies},
    {"blocking_launches", "unset", CAUSE_LAUNCH, .environment = "CUDA_LAUNCH_BLOCKING=1\n"},
    {"unfused_optimizer", "fused=True", CAUSE_LAUNCH, .prepare = unfused},
    {"unfused_optimizer", "optim=\"adamw_torch_fused\"", CAUSE_LAUNCH, .prepare = unfused,
     .stack = SIGNS({"/site-packages/transformers/trainer.py", "_inner_training_loop"})},
    {"zeroed_gradients", "set_to_none=True", CAUSE_LAUNCH, .prepare = zeroing},
    {"small_batch", "batch_size to 2 times", CAUSE_LAUNCH, .prepare = loader},
    {"launch_bound", "CUDA graph", CAUSE_LAUNCH, .prepare = loader,
     .steady.causes = {[CAUSE_LAUNCH] = IDLE / 3, [CAUSE_LOGGING] = IDLE / 2}},
    {"small_batch", "8 times as many prompts", CAUSE_LAUNCH, .prepare = prompts},
    {"small_graphs", "graphs already", CAUSE_LAUNCH, .steady.graphs = 10},
    {"graph_ruled_out", "fewer, larger", CAUSE_LAUNCH, .prepare = read_backs},
    {"graph_ruled_out", "dynamic=True", CAUSE_LAUNCH, .prepare = shapes},
    {"graph_ruled_out", "fewer, larger", CAUSE_LAUNCH, .prepare = static_cache},
    {"partly_graphed", "the rest of the step", CAUSE_LAUNCH, .prepare = some_graphs},
    {"eager_generation", "cache_implementation=\"static\"", CAUSE_LAUNCH, .prepare = generation},
    {"compiled_without_graphs", "to launch the compiled code", CAUSE_LAUNCH, .prepare = compiled},
    {"launch_bound", "reduce-overhead", CAUSE_LAUNCH, .prepare = barely_unfused},
    {"launch_bound", "reduce-overhead", CAUSE_LAUNCH, .prepare = no_known_batch},
    {"launch_bound", "as a CUDA graph. Risk", .cause = CAUSE_LAUNCH},
};

TEST(launch) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_on_idle_time(&CASES[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launch),
    };
    return cmocka_run_group_tests_name("launch diagnoses", tests, NULL, NULL);
}
