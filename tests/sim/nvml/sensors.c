/* Utilisation, and the power, temperature and clocks that follow from it. */
#include "core/os.h"
#include "nvml/internal.h"

enum { IDLE_MILLIWATTS = 60000, MILLIWATTS_PER_PERCENT = 2400 };
enum { IDLE_CELSIUS = 35, PERCENT_PER_DEGREE = 3, SLOWDOWN_CELSIUS = 89, SHUTDOWN_CELSIUS = 92 };
enum { FULL_MHZ = 1000, THROTTLED_MHZ = 600, MEMORY_MHZ = 1215, ALL_REASONS = 0x1ff };

static const unsigned long long POWER_REASONS =
    nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwPowerBrakeSlowdown;
static const unsigned long long HEAT_REASONS =
    nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown;

static unsigned busy_percent(nvmlDevice_t device) {
    return monitor_busy_percent(monitor_gpu(device));
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
    if (monitor_check_card(device, rates) == NVML_SUCCESS &&
        (monitor_settings.no_utilization || !sim_machine()->name ||
         monitor_gpu(device)->instance_count))
        return NVML_ERROR_NOT_SUPPORTED;
    return ANSWER_ABOUT_CARD(device, rates, (nvmlUtilization_t){.gpu = busy_percent(device)});
}

static unsigned long long clock_reasons(nvmlDevice_t device) {
    if (monitor_settings.throttle_reasons)
        return monitor_settings.throttle_reasons;
    return busy_percent(device) ? nvmlClocksEventReasonNone : nvmlClocksEventReasonGpuIdle;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *reasons) {
    return ANSWER_ABOUT_CARD(device, reasons, clock_reasons(device));
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *reasons) {
    return nvmlDeviceGetCurrentClocksEventReasons(device, reasons);
}

nvmlReturn_t nvmlDeviceGetSupportedClocksEventReasons(nvmlDevice_t device,
                                                      unsigned long long *reasons) {
    return ANSWER_ABOUT_CARD(device, reasons, ALL_REASONS);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
    return ANSWER_ABOUT_CARD(device, mhz, type == NVML_CLOCK_MEM ? MEMORY_MHZ : FULL_MHZ);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
    if (type == NVML_CLOCK_MEM || monitor_settings.throttle_reasons <= nvmlClocksEventReasonGpuIdle)
        return nvmlDeviceGetMaxClockInfo(device, type, mhz);
    return ANSWER_ABOUT_CARD(device, mhz, THROTTLED_MHZ);
}

static unsigned power(nvmlDevice_t device) {
    if (monitor_settings.throttle_reasons & POWER_REASONS)
        return monitor_settings.limit_milliwatts;
    return sim_min(IDLE_MILLIWATTS + MILLIWATTS_PER_PERCENT * busy_percent(device),
                   monitor_settings.limit_milliwatts);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts) {
    return ANSWER_ABOUT_CARD(device, milliwatts, power(device));
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *milliwatts) {
    return ANSWER_ABOUT_CARD(device, milliwatts, monitor_settings.limit_milliwatts);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned *milliwatts) {
    return nvmlDeviceGetEnforcedPowerLimit(device, milliwatts);
}

nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned *milliwatts) {
    return ANSWER_ABOUT_CARD(device, milliwatts, MONITOR_DEFAULT_WATTS * 1000);
}

static unsigned temperature(nvmlDevice_t device) {
    if (monitor_settings.throttle_reasons & HEAT_REASONS)
        return SLOWDOWN_CELSIUS;
    return IDLE_CELSIUS + busy_percent(device) / PERCENT_PER_DEGREE;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius) {
    return ANSWER_ABOUT_CARD(device, celsius, temperature(device));
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *reading) {
    if (reading && reading->version != nvmlTemperature_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    int *celsius = reading ? &reading->temperature : NULL;
    return ANSWER_ABOUT_CARD(device, celsius, temperature(device));
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t which,
                                               unsigned *celsius) {
    bool shutdown = which == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN;
    return ANSWER_ABOUT_CARD(device, celsius, shutdown ? SHUTDOWN_CELSIUS : SLOWDOWN_CELSIUS);
}
