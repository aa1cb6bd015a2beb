/* Finds the histories that this machine's processes keep (core/usage.h), and adds them up. */
#include "core/os.h"
#include "core/usage.h"
#include "nvml/internal.h"

#include <string.h>
#include <sys/shm.h>

enum { TICK_NS = 1000, PERIOD_TICKS = MONITOR_PERIOD_NS / TICK_NS, REMEMBERED_NS = 2000000000 };
/* Linux gives out no id this high, so neither can be mistaken for a process here. */
enum { FOREIGN_PID_OFFSET = 5000000, STRANGER_PID = 4999999 };

struct process {
    const struct sim_history *history;
    int segment;
    pid_t id;
    uint64_t gone_ns; /* When it was found to have ended, or zero. */
    uint8_t busy_percent[SIM_MOST_GPUS];
};

static struct process processes[MONITOR_MOST_PROCESSES - 1]; /* One place is the stranger's. */
static size_t process_count;
static sim_mutex mutex;

static bool is_followed(int segment) {
    for (struct process *process = processes; process < processes + process_count; process++) {
        if (process->segment == segment)
            return true;
    }
    return false;
}

static void find_processes(const char *machine) {
    struct shm_info totals;
    int last_index = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals);
    for (int index = 0; index <= last_index && process_count < sizeof processes / sizeof *processes;
         index++) {
        struct shmid_ds about;
        int segment = shmctl(index, SHM_STAT, &about);
        if (segment < 0 || about.shm_segsz != sizeof(struct sim_history) ||
            !(about.shm_perm.mode & SHM_DEST) || is_followed(segment) ||
            sim_has_ended(about.shm_cpid))
            continue;
        const struct sim_history *history = sim_segment_attach(segment, SHM_RDONLY);
        if (history && strncmp(history->machine, machine, sizeof history->machine - 1) == 0)
            processes[process_count++] =
                (struct process){.history = history, .segment = segment, .id = about.shm_cpid};
        else if (history)
            shmdt(history);
    }
}

static void forget_ended_processes(void) {
    size_t kept = 0;
    for (struct process *process = processes; process < processes + process_count; process++) {
        if (!process->gone_ns && sim_has_ended(process->id))
            process->gone_ns = sim_now();
        if (process->gone_ns && process->gone_ns + REMEMBERED_NS < sim_now())
            shmdt(process->history);
        else
            processes[kept++] = *process;
    }
    process_count = kept;
}

static void lock_and_update(void) {
    monitor_hang_if(MONITOR_SENSORS_HANG);
    sim_lock(&mutex);
    if (sim_machine()->name)
        find_processes(sim_machine()->name);
    forget_ended_processes();
}

void monitor_look_around(void) {
    lock_and_update();
    sim_unlock(&mutex);
}

static bool has_stranger(const struct sim_gpu *gpu) {
    return gpu->number == monitor_settings.stranger_card;
}

/* Narrows the interval to the part in which the span's kernel ran on the GPU, if there is one. */
static bool clip(const struct process *process, const struct sim_span *span,
                 const struct sim_gpu *gpu, uint64_t *from_ns, uint64_t *to_ns) {
    *to_ns =
        sim_min(sim_min(span->end_ns, *to_ns), process->gone_ns ? process->gone_ns : UINT64_MAX);
    *from_ns = sim_max(span->start_ns, *from_ns);
    return *from_ns < *to_ns && sim_gpu_is_part_of(&sim_machine()->gpus[span->gpu_number], gpu);
}

static size_t span_count(const struct process *process) {
    return sim_min(process->history->added, SIM_SPAN_COUNT);
}

/* Adds the process's busy ticks to `all`, and returns its own share. */
static unsigned mark_busy_ticks(char *all, const struct process *process, const struct sim_gpu *gpu,
                                uint64_t period_ns) {
    static char own[PERIOD_TICKS];
    memset(own, 0, sizeof own);
    for (size_t i = span_count(process); i-- > 0;) {
        uint64_t from_ns = period_ns, to_ns = period_ns + MONITOR_PERIOD_NS;
        if (clip(process, &process->history->spans[i], gpu, &from_ns, &to_ns))
            memset(own + (from_ns - period_ns) / TICK_NS, 1, to_ns / TICK_NS - from_ns / TICK_NS);
    }
    unsigned busy = 0;
    for (size_t i = 0; i < PERIOD_TICKS; i++) {
        busy += own[i];
        all[i] |= own[i];
    }
    return (100 * busy + PERIOD_TICKS / 2) / PERIOD_TICKS;
}

static unsigned measure(const struct sim_gpu *gpu, uint64_t period_ns) {
    static char ticks[PERIOD_TICKS];
    memset(ticks, 0, sizeof ticks);
    for (struct process *process = processes; process < processes + process_count; process++) {
        process->busy_percent[gpu->number] = mark_busy_ticks(ticks, process, gpu, period_ns);
    }
    unsigned busy = 0;
    for (size_t i = 0; i < PERIOD_TICKS; i++)
        busy += ticks[i];
    unsigned percent = (100 * busy + PERIOD_TICKS / 2) / PERIOD_TICKS;
    /* Processes take turns on a card, so the stranger's time adds to the others'. */
    return sim_min(100, percent + (has_stranger(gpu) ? monitor_settings.stranger_percent : 0));
}

uint64_t monitor_period_start(void) {
    return (sim_now() / MONITOR_PERIOD_NS - 1) * MONITOR_PERIOD_NS;
}

static unsigned measure_once_a_period(const struct sim_gpu *gpu) {
    static uint64_t measured_periods_ns[SIM_MOST_GPUS];
    static unsigned percents[SIM_MOST_GPUS];
    uint64_t period_ns = monitor_period_start();
    if (period_ns != measured_periods_ns[gpu->number])
        percents[gpu->number] = measure(gpu, period_ns);
    measured_periods_ns[gpu->number] = period_ns;
    return percents[gpu->number];
}

unsigned monitor_busy_percent(const struct sim_gpu *gpu) {
    lock_and_update();
    unsigned percent = measure_once_a_period(gpu);
    sim_unlock(&mutex);
    return percent;
}

static struct monitor_tenant describe_tenant(const struct process *process,
                                             const struct sim_gpu *gpu) {
    const struct sim_machine *machine = sim_machine();
    bool foreign = monitor_settings.pids == MONITOR_FOREIGN_PIDS;
    struct monitor_tenant tenant = {.pid = process->id + (foreign ? FOREIGN_PID_OFFSET : 0),
                                    .busy_percent = process->busy_percent[gpu->number]};
    for (int i = 0; i < machine->gpu_count; i++) {
        uint64_t bytes = process->history->memory_bytes[i];
        if (bytes && sim_gpu_is_part_of(&machine->gpus[i], gpu)) {
            tenant.gpu = &machine->gpus[i];
            tenant.memory_bytes += bytes;
        }
    }
    return tenant;
}

size_t monitor_tenants(const struct sim_gpu *gpu,
                       struct monitor_tenant tenants[MONITOR_MOST_PROCESSES]) {
    size_t count = 0;
    if (has_stranger(gpu))
        tenants[count++] = (struct monitor_tenant){gpu, monitor_settings.stranger_bytes,
                                                   STRANGER_PID, monitor_settings.stranger_percent};
    lock_and_update();
    measure_once_a_period(gpu);
    for (struct process *process = processes; process < processes + process_count; process++) {
        struct monitor_tenant tenant = describe_tenant(process, gpu);
        if (tenant.gpu && !process->gone_ns)
            tenants[count++] = tenant;
    }
    sim_unlock(&mutex);
    return count;
}

static void add_load(struct monitor_load *load, struct sim_fill fill, double share) {
    load->busy += 100 * share;
    load->multiprocessors += fill.multiprocessors * share;
    load->occupancy += fill.occupancy * share;
    load->tensor_cores += fill.tensor_cores * share;
}

static double capped(double percent) {
    return percent < 100 ? percent : 100;
}

struct monitor_load monitor_load_between(const struct sim_gpu *gpu, uint64_t from_ns,
                                         uint64_t to_ns) {
    struct monitor_load load = {0};
    if (has_stranger(gpu))
        add_load(&load, (struct sim_fill){100, 50, 0}, monitor_settings.stranger_percent / 100.0);
    lock_and_update();
    for (struct process *process = processes; process < processes + process_count; process++) {
        for (size_t i = span_count(process); i-- > 0;) {
            const struct sim_span *span = &process->history->spans[i];
            uint64_t start_ns = from_ns, end_ns = to_ns;
            if (clip(process, span, gpu, &start_ns, &end_ns))
                add_load(&load, span->fill, (double)(end_ns - start_ns) / (to_ns - from_ns));
        }
    }
    sim_unlock(&mutex);
    return (struct monitor_load){capped(load.busy), capped(load.multiprocessors),
                                 capped(load.occupancy), capped(load.tensor_cores)};
}
