#include "collect/machine/card_sensors.h"

#include "util/time.h"

/* A reading is of NVML's last whole period, which on recent GPUs is 1/6 s. */
#define UTILIZATION_LAG (SECOND / 6)
#define TENANTS_MAX 16U
#define PROCESS_SAMPLES_MAX 512U

/* The readings of one round, which share a span. */
struct round {
    reading_list *readings;
    int64_t start;
    int64_t end;
};

/* After a hold-up, a reading does not speak for all the time since the last. */
static struct round begin_round(int64_t *last, int64_t end, int64_t period,
                                reading_list *readings) {
    struct round round = {readings, *last ? MAX(*last, end - 2 * period) : end - period, end};
    *last = end;
    return round;
}

static void add(const struct round *round, enum card_metric metric, uint64_t value) {
    if (round->start > 0 && value <= INT64_MAX)
        VEC_PUSH(round->readings,
                 (struct card_reading){round->start, round->end, value, 0, metric});
}

void card_sensors_read_utilization(struct card_sensors *sensors, int64_t period,
                                   reading_list *readings) {
    struct nv_utilization rates = {0};
    int status = NVML_CALL(sensors->nvml, DeviceGetUtilizationRates, sensors->gpu->handle, &rates);
    struct round round =
        begin_round(&sensors->utilization_at, now_ns() - UTILIZATION_LAG, period, readings);
    if (status == NV_SUCCESS)
        add(&round, METRIC_UTILIZATION, MIN(rates.gpu, 100));
}

static void read_power_and_clocks(const struct nvml *nvml, void *card, const struct round *round) {
    unsigned value = 0;
    if (NVML_CALL(nvml, DeviceGetPowerUsage, card, &value) == NV_SUCCESS)
        add(round, METRIC_POWER, value);
    if (NVML_CALL(nvml, DeviceGetEnforcedPowerLimit, card, &value) == NV_SUCCESS)
        add(round, METRIC_POWER_LIMIT, value);
    if (NVML_CALL(nvml, DeviceGetPowerManagementDefaultLimit, card, &value) == NV_SUCCESS)
        add(round, METRIC_DEFAULT_POWER_LIMIT, value);
    if (NVML_CALL(nvml, DeviceGetTemperature, card, NV_TEMPERATURE_GPU, &value) == NV_SUCCESS)
        add(round, METRIC_TEMPERATURE, value);
    if (NVML_CALL(nvml, DeviceGetMaxClockInfo, card, NV_CLOCK_SM, &value) == NV_SUCCESS)
        add(round, METRIC_MAX_CLOCK, value);
    if (NVML_CALL(nvml, DeviceGetClockInfo, card, NV_CLOCK_SM, &value) == NV_SUCCESS)
        add(round, METRIC_CLOCK, value);
    uint64_t reasons = 0;
    if (NVML_CALL(nvml, DeviceGetCurrentClocksEventReasons, card, &reasons) == NV_SUCCESS ||
        NVML_CALL(nvml, DeviceGetCurrentClocksThrottleReasons, card, &reasons) == NV_SUCCESS)
        add(round, METRIC_CLOCK_REASONS, reasons);
}

static int take_gpm_sample(struct card_sensors *sensors, void **sample) {
    const struct nvml *nvml = sensors->nvml;
    void *card = sensors->card->handle;
    if (!*sample) {
        struct nv_gpm_support support = {.version = NV_GPM_SUPPORT_VERSION};
        int status = NVML_CALL(nvml, GpmQueryDeviceSupport, card, &support);
        if (status == NV_SUCCESS)
            status =
                support.is_supported ? NVML_CALL(nvml, GpmSampleAlloc, sample) : NV_NOT_SUPPORTED;
        if (status != NV_SUCCESS)
            return status;
    }
    return sensors->gpu->is_instance
               ? NVML_CALL(nvml, GpmMigSampleGet, card, sensors->gpu->gpu_instance, *sample)
               : NVML_CALL(nvml, GpmSampleGet, card, *sample);
}

static int compare_gpm_samples(const struct card_sensors *sensors, const struct round *round) {
    static const struct {
        unsigned id;
        enum card_metric metric;
    } WANTED[] = {{NV_GPM_SM, METRIC_SM_ACTIVITY},
                  {NV_GPM_OCCUPANCY, METRIC_OCCUPANCY},
                  {NV_GPM_TENSOR, METRIC_TENSOR_ACTIVITY},
                  {NV_GPM_DRAM, METRIC_MEMORY_ACTIVITY}};
    struct nv_gpm_query query = {.version = NV_GPM_QUERY_VERSION,
                                 .count = COUNT_OF(WANTED),
                                 .earlier = sensors->gpm_samples[0],
                                 .later = sensors->gpm_samples[1]};
    for (size_t i = 0; i < COUNT_OF(WANTED); i++)
        query.metrics[i].id = WANTED[i].id;
    int status = NVML_CALL(sensors->nvml, GpmMetricsGet, &query);
    for (size_t i = 0; status == NV_SUCCESS && i < COUNT_OF(WANTED); i++) {
        double percent = query.metrics[i].value;
        if (query.metrics[i].status == NV_SUCCESS && percent >= 0 && percent < 101)
            add(round, WANTED[i].metric,
                (uint64_t)(MIN(percent, 100) * ACTIVITY_SCALE / 100 + 0.5));
    }
    return status;
}

/* These are counters, so a reading does speak for all the time since the last. */
static void read_gpm(struct card_sensors *sensors, const struct round *round) {
    int status = take_gpm_sample(sensors, &sensors->gpm_samples[1]);
    struct round since_last = {round->readings, sensors->gpm_at, now_ns()};
    sensors->gpm_at = status == NV_SUCCESS ? since_last.end : 0;
    if (status == NV_SUCCESS && since_last.start)
        status = compare_gpm_samples(sensors, &since_last);
    if (status != NV_SUCCESS)
        add(round, METRIC_GPM_FAILURE, (unsigned)status);
    void *older = sensors->gpm_samples[0];
    sensors->gpm_samples[0] = sensors->gpm_samples[1];
    sensors->gpm_samples[1] = older;
}

/* Drivers have been seen to give values over 100 for processes that are ending. */
static uint32_t mean_load(const struct nv_process_sample *samples, size_t count, unsigned pid) {
    uint32_t sum = 0;
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (samples[i].pid == pid && samples[i].sm <= 100) {
            sum += samples[i].sm;
            found++;
        }
    }
    return found ? sum / found : 0;
}

DEFINE_ORDER(compare_loads, struct tenant_reading,
             COMPARE(b->percent, a->percent) ?: COMPARE(a->pid, b->pid))

/* Only those with a CUDA context count, which leaves out a display server. */
static void read_tenants(struct card_sensors *sensors, uint64_t since, const struct round *round) {
    if (!nvml_list_processes(sensors->nvml, sensors->gpu, &sensors->processes))
        return;
    add(round, METRIC_CONTEXTS, sensors->processes.count);
    if (sensors->processes.count < 2 || !since)
        return;
    struct nv_process_sample samples[PROCESS_SAMPLES_MAX] = {0};
    unsigned count = PROCESS_SAMPLES_MAX;
    int status = NVML_CALL(sensors->nvml, DeviceGetProcessUtilization, sensors->gpu->handle,
                           samples, &count, since);
    count = status == NV_SUCCESS ? MIN(count, PROCESS_SAMPLES_MAX) : 0;
    AUTO_FREE VEC(struct tenant_reading) tenants = {0};
    VEC_EACH (process, &sensors->processes) {
        uint64_t mebibytes = process->memory_bytes >> 20;
        VEC_PUSH(&tenants, (struct tenant_reading){
                               process->pid, mebibytes <= TENANT_MEBIBYTES_MAX ? mebibytes : 0,
                               status == NV_SUCCESS || status == NV_NOT_FOUND
                                   ? mean_load(samples, count, process->pid)
                                   : TENANT_LOAD_UNKNOWN});
    }
    VEC_SORT(&tenants, compare_loads);
    for (size_t i = 0; i < MIN(tenants.count, TENANTS_MAX); i++)
        add(round, METRIC_TENANT, tenant_pack(tenants.items[i]));
}

void card_sensors_read_rest(struct card_sensors *sensors, int64_t period, reading_list *readings) {
    struct round round = begin_round(&sensors->rest_at, now_ns(), period, readings);
    uint64_t since = sensors->rest_at_microseconds;
    sensors->rest_at_microseconds = (uint64_t)(clock_ns(CLOCK_REALTIME) / MICROSECOND);
    uint64_t bytes = 0;
    if (nvml_memory_used(sensors->nvml, sensors->gpu, &bytes))
        add(&round, METRIC_MEMORY, bytes);
    read_power_and_clocks(sensors->nvml, sensors->card->handle, &round);
    read_gpm(sensors, &round);
    read_tenants(sensors, since, &round);
}
