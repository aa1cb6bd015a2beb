/* NVML's start, versions and argument checks. It works without starting CUDA. */
#include "core/os.h"
#include "core/settings.h"
#include "nvml/internal.h"

#include <stdatomic.h>
#include <stdio.h>

struct monitor_settings monitor_settings;
static atomic_int users;

static void read_settings(void) {
    static const char *const pids[] = {"own", "foreign", "hidden", NULL};
    static const char *const gpm[] = {"unsupported", "supported", "no_permission", NULL};
    static const char *const health[] = {"works", "fails", "init_hangs", "sensors_hang", NULL};
    monitor_settings = (struct monitor_settings){
        .health = sim_choice("GPUSIM_NVML", health),
        .limit_milliwatts =
            sim_number("GPUSIM_POWER_LIMIT_W", MONITOR_DEFAULT_WATTS, 100, 1000) * 1000,
        .no_utilization = sim_number("GPUSIM_NO_UTILIZATION", 0, 0, 1) != 0,
        .pids = sim_choice("GPUSIM_PIDS", pids),
        .gpm = sim_choice("GPUSIM_GPM", gpm),
        .throttle_reasons = sim_number("GPUSIM_THROTTLE", 0, 0, UINT16_MAX),
        .stranger_card = sim_number("GPUSIM_STRANGER", -1, 0, sim_machine()->card_count - 1),
        .stranger_percent = sim_number("GPUSIM_STRANGER_PERCENT", 50, 0, 100),
        .stranger_bytes = sim_number("GPUSIM_STRANGER_MB", 8192, 1, 1e9) * 1024 * 1024,
    };
}

void monitor_hang_if(enum monitor_health health) {
    while (monitor_settings.health == health)
        sim_sleep(UINT32_MAX);
}

nvmlReturn_t monitor_check(bool arguments_valid) {
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    return arguments_valid ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t monitor_copy_text(char *target, unsigned size, const char *text) {
    if (!users || !target || !text)
        return monitor_check(false);
    return (unsigned)snprintf(target, size, "%s", text) < size ? NVML_SUCCESS
                                                               : NVML_ERROR_INSUFFICIENT_SIZE;
}

const struct sim_gpu *monitor_gpu(nvmlDevice_t device) {
    const struct sim_machine *machine = sim_machine();
    for (int i = 0; i < machine->gpu_count; i++)
        if ((const void *)device == &machine->gpus[i])
            return &machine->gpus[i];
    return NULL;
}

nvmlReturn_t monitor_check_card(nvmlDevice_t device, bool arguments_valid) {
    const struct sim_gpu *gpu = monitor_gpu(device);
    return monitor_check(gpu && !gpu->instance_id && arguments_valid);
}

nvmlReturn_t nvmlInitWithFlags(unsigned flags) {
    if (!users)
        read_settings();
    monitor_hang_if(MONITOR_INIT_HANGS);
    if (monitor_settings.health == MONITOR_FAILS)
        return NVML_ERROR_DRIVER_NOT_LOADED;
    users++;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) {
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlInit(void) {
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlShutdown(void) {
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    users--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result) {
    switch (result) {
    case NVML_SUCCESS:
        return "Success";
    case NVML_ERROR_NOT_SUPPORTED:
        return "Not Supported";
    case NVML_ERROR_DRIVER_NOT_LOADED:
        return "Driver Not Loaded";
    case NVML_ERROR_NO_PERMISSION:
        return "Insufficient Permissions";
    default:
        return "Error on the simulated GPU";
    }
}

/* The driver branch that came with each release of CUDA. */
static int driver_branch(int cuda_version) {
    static const int branches[][2] = {{13020, 595}, {13010, 590}, {13000, 580}, {12090, 575},
                                      {12080, 570}, {12060, 560}, {12040, 550}, {12020, 535},
                                      {12000, 525}, {11080, 520}, {11040, 470}, {11000, 450}};
    for (size_t i = 0; i < sizeof branches / sizeof *branches; i++)
        if (cuda_version >= branches[i][0])
            return branches[i][1];
    return 440;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
    char text[16];
    snprintf(text, sizeof text, "%d.00", driver_branch(sim_machine()->driver_version));
    return monitor_copy_text(version, size, text);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version) {
    return ANSWER_IF(true, version, sim_machine()->driver_version);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) {
    return nvmlSystemGetCudaDriverVersion_v2(version);
}
