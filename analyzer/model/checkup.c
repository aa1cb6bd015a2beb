#include "model/checkup.h"

#define TEXT(...) survey_text(survey, __VA_ARGS__)
#define NUMBER(...) survey_number(TEXT(__VA_ARGS__), -1)

static struct listed_gpu read_gpu(const struct survey *survey, size_t i) {
    struct listed_gpu gpu = {
        .index = NUMBER("gpu.%zu.index", i),
        .ordinal = NUMBER("gpu.%zu.ordinal", i),
        .name = TEXT("gpu.%zu.name", i),
        .uuid = TEXT("gpu.%zu.uuid", i),
        .is_divided = NUMBER("gpu.%zu.is_divided", i) == 1,
        .memory_bytes = NUMBER("gpu.%zu.memory", i),
        .used_bytes = NUMBER("gpu.%zu.used", i),
        .process_count = NUMBER("gpu.%zu.processes", i),
    };
    for (const char *line; *(line = TEXT("gpu.%zu.process.%zu", i, gpu.processes.count));) {
        char *rest = NULL;
        struct gpu_user user = {.pid = strtoll(line, &rest, 10)};
        user.memory_bytes = strtoll(rest, &rest, 10);
        user.name = rest + (*rest == ' ');
        VEC_PUSH(&gpu.processes, user);
    }
    return gpu;
}

static struct capture_trial read_trial(const struct survey *survey) {
    return (struct capture_trial){
        .problem = TEXT("trial.problem"),
        .is_recorded = NUMBER("trial.tracing") >= 0,
        .python = (enum python_support)MAX(NUMBER("trial.python"), 0),
        .is_sampling_denied = NUMBER("trial.sampling_denied") == 1,
        .tracing = (enum device_tracing)MAX(NUMBER("trial.tracing"), 0),
        .tracing_error = NUMBER("trial.tracing_error"),
        .cupti = TEXT("trial.cupti"),
        .cupti_version = (uint32_t)MAX(NUMBER("trial.cupti_version"), 0),
    };
}

void checkup_read(struct checkup *checkup, const char *facts) {
    struct survey read;
    survey_read(&read, facts);
    const struct survey *survey = &read;
    *checkup = (struct checkup){
        .survey = read,
        .python_command = TEXT("python.command"),
        .python_path = TEXT("python.path"),
        .python_version = TEXT("python.version"),
        .driver_release = TEXT("nvml.release")[0] ? TEXT("nvml.release") : read.driver.release,
        .nvml_problem = TEXT("nvml.problem"),
        .nvml_outcome = TEXT("nvml.outcome"),
        .bad_entry = TEXT("nvml.bad_entry"),
        .order_is_guess = NUMBER("nvml.order_is_guess") == 1,
        .nvcc_path = TEXT("nvcc.path"),
        .nvcc_version = TEXT("nvcc.version"),
        .allowed_cores = NUMBER("cores.allowed"),
        .online_cores = NUMBER("cores.online"),
        .quota_millicores = NUMBER("cores.quota"),
        .shm_bytes = NUMBER("shm.bytes"),
        .shm_free_bytes = NUMBER("shm.free"),
        .trial = read_trial(survey),
    };
    for (size_t i = 0; NUMBER("gpu.%zu.index", i) >= 0; i++)
        VEC_PUSH(&checkup->gpus, read_gpu(survey, i));
    for (size_t i = 0; i < read.build_count; i++)
        if (NUMBER("imports.%s", read.builds[i].module) == 1)
            checkup->survey.builds[i].fault.kind = FAULT_NONE;
}

void checkup_free(struct checkup *checkup) {
    VEC_EACH (gpu, &checkup->gpus)
        VEC_FREE(&gpu->processes);
    VEC_FREE(&checkup->gpus);
    survey_free(&checkup->survey);
}
