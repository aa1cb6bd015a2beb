#include "explain/ranks/siblings.h"

#include "explain/ranks/collective_matching.h"
#include "explain/ranks/data_parallel.h"

/* A copy of the model on each GPU needs room for the buffers of its all-reduce too. */
#define FITTING_SHARE 0.8
/* Copies gain less than their number: each runs the whole optimizer, and an all-reduce. */
#define COPIES_EFFICIENCY 0.9
/* About the least that a framework takes to launch a kernel. */
#define LAUNCH_NS (10.0 * MICROSECOND)

static double share_of(const struct device_report *device, int64_t ns) {
    return (double)ns / report_window_ns(device);
}

static double busy_share(const struct device_report *device) {
    return share_of(device, report_period(device)->busy_ns);
}

static double launch_rate(const struct device_report *device) {
    return (double)report_period(device)->kernels.count / report_window_ns(device);
}

static bool are_siblings(const struct device_report *a, const struct device_report *b) {
    return a->input == b->input && a->rank == b->rank && a->card.process == b->card.process &&
           a->phase == b->phase && report_can_judge(a) && report_can_judge(b);
}

static struct siblings sum_up(const rank_devices *group) {
    struct siblings siblings = {.count = (uint32_t)group->count};
    bool knows_memory = true;
    double least_bytes = (double)UINT64_MAX;
    VEC_EACH (member, group) {
        const struct card *card = &(*member)->card;
        siblings.busy_share += busy_share(*member);
        siblings.launch_rate += launch_rate(*member);
        siblings.used_bytes += card->peak_memory.value;
        knows_memory &= card->peak_memory.is_known && card->gpu && card->gpu->memory_bytes;
        least_bytes = knows_memory ? MIN(least_bytes, (double)card->gpu->memory_bytes) : 0;
    }
    siblings.card_bytes = least_bytes;
    siblings.fit_on_one = knows_memory && siblings.used_bytes <= FITTING_SHARE * least_bytes;
    return siblings;
}

/* `left` is the part of the time that remains, or 0 if that is not known. */
static void predict(struct device_report *device, enum cause cause, double left) {
    double speedup = left > 0 && !device->is_estimated ? MAX(1 / left, 1) : 0;
    for (struct device_report *each = device; each; each = each->recent) {
        each->evidence[cause].predicted_speedup = speedup;
        each->evidence[cause].speedup_without_sync = 0;
        each->all_fixes_speedup = 0;
    }
}

static void excuse(struct device_report *device, enum cause cause) {
    device->evidence[cause].is_negligible = true;
}

static bool is_data_parallel(const struct device_report *device, enum cause cause) {
    return data_parallel_explains(report_detail_on(device, cause), cause);
}

/* With a process of its own a GPU runs the same kernels, and its host launches only those. */
static void predict_data_parallel(struct device_report *device, enum cause chief, int64_t idle_ns) {
    const struct device_report *kept = report_detail_on(device, CAUSE_LAUNCH);
    const struct cause_evidence *launch = &kept->evidence[CAUSE_LAUNCH];
    double dispatch = share_of(kept, MAX(launch->host_ns, launch->ns)) *
                      (1 - data_parallel_overhead(kept)) * launch_rate(device) /
                      device->exchange.siblings.launch_rate;
    double other_idle = share_of(device, report_period(device)->idle_ns - idle_ns);
    predict(device, chief,
            launch_rate(device) > 0 ? MAX(busy_share(device), dispatch) + other_idle : 0);
}

/* The GPUs keep in step, so the busiest sets the pace. Its largest cause stands for the rest. */
static void settle_data_parallel(const rank_devices *group) {
    struct device_report *busiest = group->items[0];
    enum cause chief = CAUSE_LAUNCH;
    int64_t idle_ns = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        for (size_t i = 1; i < group->count; i++)
            excuse(group->items[i], cause);
        if (!is_data_parallel(busiest, cause))
            continue;
        excuse(busiest, cause);
        idle_ns += busiest->evidence[cause].avoidable_ns;
        if (busiest->evidence[cause].avoidable_ns > busiest->evidence[chief].avoidable_ns)
            chief = cause;
    }
    predict_data_parallel(busiest, chief, idle_ns);
    busiest->evidence[chief].is_negligible = 1 - busy_share(busiest) < STARVED_SHARE;
}

static int64_t other_gpu_ns(const struct device_report *device) {
    return report_detail_on(device, CAUSE_PEER_WAIT)->evidence[CAUSE_PEER_WAIT].other_gpu_ns;
}

/* With a whole copy on each GPU, their work is shared evenly and runs at once. Each process still
 * launches all the kernels. */
static void predict_copies(struct device_report *device) {
    const struct siblings *siblings = &device->exchange.siblings;
    double waiting = share_of(report_detail_on(device, CAUSE_PEER_WAIT), other_gpu_ns(device));
    double all_idle = MAX(1 - busy_share(device) - waiting, 0);
    double left = MAX(siblings->busy_share / siblings->count / COPIES_EFFICIENCY + all_idle,
                      siblings->launch_rate * LAUNCH_NS);
    if (siblings->fit_on_one &&
        waiting > share_of(device, device->evidence[CAUSE_PEER_WAIT].ns) / 2)
        predict(device, CAUSE_PEER_WAIT, left);
}

/* GPUs that wait for each other do so at different lines, and dispatch is at all of them. */
static bool is_same_fault(const struct device_report *a, const struct device_report *b,
                          enum cause cause) {
    const struct site_time *sites = a->evidence[cause].sites;
    bool is_same = cause == CAUSE_PEER_WAIT || cause == CAUSE_LAUNCH ||
                   sites[0].frame == b->evidence[cause].sites[0].frame;
    return is_same && report_is_bottleneck(a, cause);
}

/* The busiest GPU that has a fault keeps it, since the job gains no more than that one does. */
static void settle_others(const rank_devices *group) {
    for (size_t i = 0; i < group->count; i++) {
        predict_copies(group->items[i]);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            for (size_t busier = 0; busier < i; busier++)
                if (is_same_fault(group->items[busier], group->items[i], cause))
                    excuse(group->items[i], cause);
    }
}

typedef struct device_report *device_pointer;

DEFINE_ORDER(compare_busiest_first, device_pointer,
             COMPARE(busy_share(*b), busy_share(*a)) ?: COMPARE((*a)->index, (*b)->index))

void siblings_compare(struct report *report) {
    VEC_EACH (device, &report->devices) {
        AUTO_FREE rank_devices group = {0};
        for (struct device_report *other = device;
             other <= VEC_LAST(&report->devices) && other->rank == device->rank; other++)
            if (!other->exchange.siblings.count && are_siblings(device, other))
                VEC_PUSH(&group, other);
        if (group.count < 2)
            continue;
        VEC_SORT(&group, compare_busiest_first);
        struct siblings siblings = sum_up(&group);
        VEC_EACH (member, &group)
            for (struct device_report *each = *member; each; each = each->recent)
                each->exchange.siblings = siblings;
        if (is_data_parallel(group.items[0], CAUSE_LAUNCH))
            settle_data_parallel(&group);
        else
            settle_others(&group);
    }
}
