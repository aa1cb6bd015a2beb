/* What the parts of the NVML stand-in share. Names here start with monitor_, since every name that
 * starts with nvml is exported. */
#ifndef SIM_NVML_INTERNAL_H
#define SIM_NVML_INTERNAL_H

#include "core/machine.h"

/* PyTorch looks some functions up by their first names, which the header otherwise hides. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stddef.h>

enum { MONITOR_MOST_PROCESSES = 256, MONITOR_PERIOD_NS = 166667000 };
enum monitor_pids { MONITOR_OWN_PIDS, MONITOR_FOREIGN_PIDS, MONITOR_HIDDEN_PIDS };
enum monitor_gpm { MONITOR_GPM_UNSUPPORTED, MONITOR_GPM_SUPPORTED, MONITOR_GPM_NO_PERMISSION };
enum monitor_health { MONITOR_WORKS, MONITOR_FAILS, MONITOR_INIT_HANGS, MONITOR_SENSORS_HANG };

enum { MONITOR_DEFAULT_WATTS = 400 };

/* library.c */
struct monitor_settings {
    enum monitor_health health;
    bool no_utilization;
    unsigned limit_milliwatts;
    enum monitor_pids pids;
    enum monitor_gpm gpm;
    unsigned long long throttle_reasons;
    int stranger_card; /* Or -1. */
    unsigned stranger_percent;
    uint64_t stranger_bytes;
};
extern struct monitor_settings monitor_settings;

void monitor_hang_if(enum monitor_health health);
nvmlReturn_t monitor_check(bool arguments_valid);
nvmlReturn_t monitor_copy_text(char *target, unsigned size, const char *text);
/* NULL for an invalid handle. */
const struct sim_gpu *monitor_gpu(nvmlDevice_t device);
/* Also refuses the handle of a MIG instance, which has no sensors of its own. */
nvmlReturn_t monitor_check_card(nvmlDevice_t device, bool arguments_valid);

#define ANSWER_AFTER(status, pointer, value)                                                       \
    ((status) == NVML_SUCCESS && (pointer) ? (*(pointer) = (value), NVML_SUCCESS) : (status))
#define ANSWER_IF(valid, pointer, value)                                                           \
    ((valid) && (pointer) ? ANSWER_AFTER(monitor_check(true), pointer, value)                      \
                          : monitor_check(false))
#define ANSWER_ABOUT(device, pointer, value) ANSWER_IF(monitor_gpu(device), pointer, value)
#define ANSWER_ABOUT_CARD(device, pointer, value)                                                  \
    ANSWER_AFTER(monitor_check_card(device, pointer), pointer, value)

/* histories.c */
struct monitor_tenant {
    const struct sim_gpu *gpu;
    uint64_t memory_bytes;
    unsigned pid; /* As NVML shows it. */
    unsigned busy_percent;
};

/* Percentages. */
struct monitor_load {
    double busy, multiprocessors, occupancy, tensor_cores;
};

/* When the last whole sampling period began, which is the one that busy percentages are of. */
uint64_t monitor_period_start(void);
unsigned monitor_busy_percent(const struct sim_gpu *gpu);
/* The living processes that have a context there. */
size_t monitor_tenants(const struct sim_gpu *gpu,
                       struct monitor_tenant tenants[MONITOR_MOST_PROCESSES]);
struct monitor_load monitor_load_between(const struct sim_gpu *gpu, uint64_t from_ns,
                                         uint64_t to_ns);
/* Starts following new processes, so that their work is still known once they have ended. */
void monitor_look_around(void);

#endif
