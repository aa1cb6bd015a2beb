/* Each process lists its kernels in a System V segment of its own. That needs no descriptor, which
 * a job could see or close, and no file. The segment is marked for removal at once, so it goes with
 * its last user however that ends; until then Linux still lets readers attach it. */
#include "core/usage.h"

#include "core/device.h"
#include "core/os.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

enum { TICK_NS = 1000, PERIOD_TICKS = 166667, PERIOD_NS = PERIOD_TICKS * TICK_NS };
enum { SPAN_COUNT = 1 << 18, MOST_PROCESSES = 256, NAME_SIZE = 96 };

_Static_assert(SIM_DEVICE_COUNT == 1, "spans do not say which device they are of");

struct span {
    _Atomic uint64_t start_ns, end_ns;
};

struct history {
    char machine[NAME_SIZE];
    _Atomic uint64_t added;
    struct span spans[SPAN_COUNT];
};

struct process {
    const struct history *history;
    int segment;
    pid_t id;
    uint64_t gone_ns; /* When it was found to have ended, or zero. */
};

static struct history *own;
static struct process processes[MOST_PROCESSES];
static size_t process_count;

const char *sim_machine(void) {
    const char *name = getenv("GPUSIM_MACHINE");
    return name && *name ? name : NULL;
}

static void *attach(int segment, int flags) {
    void *address = shmat(segment, NULL, flags);
    return (intptr_t)address == -1 ? NULL : address;
}

void sim_usage_start(void) {
    const char *machine = sim_machine();
    if (!machine)
        return;
    int segment = shmget(IPC_PRIVATE, sizeof *own, 0644);
    own = segment < 0 ? NULL : attach(segment, 0);
    if (own)
        snprintf(own->machine, NAME_SIZE, "%s", machine);
    else
        sim_say("NVML will miss this process's kernels: no shared memory: %s", strerror(errno));
    if (segment >= 0)
        shmctl(segment, IPC_RMID, NULL);
}

/* The end is stored last and loaded first, so that a half-replaced span reads as empty. */
static void add_span(uint64_t start_ns, uint64_t end_ns) {
    uint64_t added = atomic_load_explicit(&own->added, memory_order_relaxed);
    struct span *span = &own->spans[added % SPAN_COUNT];
    atomic_store_explicit(&span->start_ns, start_ns, memory_order_relaxed);
    atomic_store_explicit(&span->end_ns, end_ns, memory_order_release);
    atomic_store_explicit(&own->added, added + 1, memory_order_release);
}

/* A graph's neighbouring kernels share a span, or a queue of graphs would overrun the history. */
void sim_usage_add(const struct sim_work *works, size_t count) {
    for (size_t first = 0, last = 0; own && first < count; first = ++last) {
        if (works[first].kind != SIM_KERNEL)
            continue;
        while (last + 1 < count && works[last + 1].kind == SIM_KERNEL)
            last++;
        add_span(works[first].start_ns, works[last].end_ns);
    }
}

/* The id is zero for a process in another PID namespace. */
static bool has_ended(pid_t id) {
    return id > 0 && kill(id, 0) != 0 && errno == ESRCH;
}

static bool is_followed(int segment) {
    for (size_t i = 0; i < process_count; i++)
        if (processes[i].segment == segment)
            return true;
    return false;
}

static void find_processes(const char *machine) {
    struct shm_info totals;
    int last_index = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals);
    for (int index = 0; index <= last_index && process_count < MOST_PROCESSES; index++) {
        struct shmid_ds about;
        int segment = shmctl(index, SHM_STAT, &about);
        if (segment < 0 || about.shm_segsz != sizeof(struct history) ||
            !(about.shm_perm.mode & SHM_DEST) || is_followed(segment) || has_ended(about.shm_cpid))
            continue;
        const struct history *history = attach(segment, SHM_RDONLY);
        if (history && strncmp(history->machine, machine, NAME_SIZE - 1) == 0)
            processes[process_count++] = (struct process){history, segment, about.shm_cpid, 0};
        else if (history)
            shmdt(history);
    }
}

static void forget_processes_gone_before(uint64_t time_ns) {
    size_t kept = 0;
    for (struct process *process = processes; process < processes + process_count; process++) {
        if (!process->gone_ns && has_ended(process->id))
            process->gone_ns = sim_now();
        if (process->gone_ns && process->gone_ns < time_ns)
            shmdt(process->history);
        else
            processes[kept++] = *process;
    }
    process_count = kept;
}

static void mark_busy_ticks(char *ticks, uint64_t from_ns, const struct process *process) {
    uint64_t to_ns = sim_min(from_ns + PERIOD_NS, process->gone_ns ? process->gone_ns : UINT64_MAX);
    const struct span *spans = process->history->spans;
    size_t count = sim_min(process->history->added, SPAN_COUNT);
    for (const struct span *span = spans; span < spans + count; span++) {
        uint64_t end_ns = sim_min(span->end_ns, to_ns);
        uint64_t start_ns = sim_max(span->start_ns, from_ns);
        if (start_ns < end_ns)
            memset(ticks + (start_ns - from_ns) / TICK_NS, 1,
                   end_ns / TICK_NS - start_ns / TICK_NS);
    }
}

static unsigned measure(uint64_t from_ns) {
    static char ticks[PERIOD_TICKS];
    memset(ticks, 0, sizeof ticks);
    forget_processes_gone_before(from_ns);
    for (size_t i = 0; i < process_count; i++)
        mark_busy_ticks(ticks, from_ns, &processes[i]);
    unsigned busy = 0;
    for (size_t i = 0; i < PERIOD_TICKS; i++)
        busy += ticks[i];
    return (100 * busy + PERIOD_TICKS / 2) / PERIOD_TICKS;
}

unsigned sim_usage_percent(void) {
    static sim_mutex mutex;
    static uint64_t measured_from_ns;
    static unsigned percent;
    sim_lock(&mutex);
    find_processes(sim_machine());
    uint64_t from_ns = (sim_now() / PERIOD_NS - 1) * PERIOD_NS;
    if (from_ns != measured_from_ns)
        percent = measure(from_ns);
    measured_from_ns = from_ns;
    unsigned answer = percent;
    sim_unlock(&mutex);
    return answer;
}
