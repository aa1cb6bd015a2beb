/* GPM's counters. A sample is only a moment; metrics come from the kernels between two of them. */
#include "core/os.h"
#include "nvml/internal.h"

#include <stdlib.h>

enum { LEAST_INTERVAL_NS = 100000000 };
static const double MEMORY_SHARE = 0.3;

struct nvmlGpmSample_st {
    const struct sim_gpu *gpu;
    uint64_t time_ns;
};

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *support) {
    if (support && support->version != NVML_GPM_SUPPORT_VERSION)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    unsigned *answer = support ? &support->isSupportedDevice : NULL;
    return ANSWER_ABOUT(device, answer, monitor_settings.gpm != MONITOR_GPM_UNSUPPORTED);
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample) {
    return ANSWER_IF(true, sample, sim_zeroed(sizeof **sample));
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample) {
    nvmlReturn_t status = monitor_check(sample);
    free(sample);
    return status;
}

static nvmlReturn_t take_sample(const struct sim_gpu *gpu, nvmlGpmSample_t sample) {
    if (monitor_settings.gpm == MONITOR_GPM_UNSUPPORTED)
        return NVML_ERROR_NOT_SUPPORTED;
    if (monitor_settings.gpm == MONITOR_GPM_NO_PERMISSION)
        return NVML_ERROR_NO_PERMISSION;
    monitor_look_around();
    return ANSWER_IF(gpu, sample, ((struct nvmlGpmSample_st){gpu, sim_now()}));
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t sample) {
    const struct sim_gpu *gpu = monitor_gpu(device);
    return take_sample(gpu && !gpu->instance_id ? gpu : NULL, sample);
}

nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t device, unsigned id, nvmlGpmSample_t sample) {
    const struct sim_machine *machine = sim_machine();
    for (int i = machine->card_count; i < machine->gpu_count; i++)
        if (machine->gpus[i].card == monitor_gpu(device) && machine->gpus[i].instance_id == (int)id)
            return take_sample(&machine->gpus[i], sample);
    return take_sample(NULL, sample);
}

static nvmlReturn_t evaluate(nvmlGpmMetric_t *metric, const struct monitor_load *load) {
    switch (metric->metricId) {
    case NVML_GPM_METRIC_GRAPHICS_UTIL:
        metric->value = load->busy;
        return NVML_SUCCESS;
    case NVML_GPM_METRIC_SM_UTIL:
        metric->value = load->multiprocessors;
        return NVML_SUCCESS;
    case NVML_GPM_METRIC_SM_OCCUPANCY:
        metric->value = load->occupancy;
        return NVML_SUCCESS;
    case NVML_GPM_METRIC_ANY_TENSOR_UTIL:
        metric->value = load->tensor_cores;
        return NVML_SUCCESS;
    case NVML_GPM_METRIC_DRAM_BW_UTIL:
        metric->value = MEMORY_SHARE * load->multiprocessors;
        return NVML_SUCCESS;
    default:
        return NVML_ERROR_NOT_SUPPORTED;
    }
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *request) {
    if (request && request->version != NVML_GPM_METRICS_GET_VERSION)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (!request || request->numMetrics > NVML_GPM_METRIC_MAX)
        return monitor_check(false);
    nvmlGpmSample_t first = request->sample1, second = request->sample2;
    if (!first || !second || !first->gpu || first->gpu != second->gpu ||
        second->time_ns < first->time_ns + LEAST_INTERVAL_NS)
        return monitor_check(false);
    struct monitor_load load = monitor_load_between(first->gpu, first->time_ns, second->time_ns);
    for (unsigned i = 0; i < request->numMetrics; i++)
        request->metrics[i].nvmlReturn = evaluate(&request->metrics[i], &load);
    return monitor_check(true);
}
