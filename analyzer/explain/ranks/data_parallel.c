#include "explain/ranks/data_parallel.h"

/* None of these runs where it has only one GPU. */
static const struct sign COPYING[] = {{"torch/nn/parallel/replicate.py", NULL},
                                      {"torch/nn/parallel/data_parallel.py", "replicate"},
                                      {"torch/nn/parallel/data_parallel.py", "gather"},
                                      {NULL, "BroadcastBackward"},
                                      {NULL, "ReduceAddCoalesced"},
                                      {0}};
static const struct sign REPLICAS[] = {{"torch/nn/parallel/parallel_apply.py", NULL}, {0}};
static const struct sign SPLITTING[] = {{"torch/nn/parallel/data_parallel.py", "scatter"}, {0}};
static const struct sign CALL[] = {
    {"torch/nn/parallel/data_parallel.py", NULL}, {NULL, "DataParallel.forward"}, {0}};

static int64_t idle_under(const struct device_report *device, const struct sign *signs) {
    int64_t ns = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        ns += time_under(&device->evidence[cause].stacks, signs);
    return ns;
}

static bool is_at_work(const struct device_report *device) {
    return idle_under(device, COPYING) || idle_under(device, REPLICAS) ||
           (idle_under(device, CALL) && idle_under(device, SIGNS({NULL, "Broadcast"})));
}

/* The replicas' threads take turns at the interpreter lock, and so slow all dispatch, the backward
 * pass's too. Any other cause must lie in DataParallel's own code. */
bool data_parallel_explains(const struct device_report *device, enum cause cause) {
    const struct cause_evidence *idle = &device->evidence[cause];
    switch (cause) {
    case CAUSE_LAUNCH:
        return is_at_work(device);
    case CAUSE_PEER_WAIT:
        return idle->other_gpu_ns > idle->ns / 2 && is_at_work(device);
    case CAUSE_HOST_WAIT:
        return time_under(&idle->stacks, REPLICAS) - idle->sleeping_ns - idle->socket_ns >
               idle->ns / 2;
    case CAUSE_HOST_COMPUTE:
    case CAUSE_TRANSFER:
        return time_under(&idle->stacks, COPYING) > idle->ns / 2;
    default:
        return false;
    }
}

/* The model's own lines lie beyond it, in other threads. */
struct site data_parallel_site(const struct device_report *device) {
    const struct stack_time *longest = NULL;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct stack_times *stacks = &device->evidence[cause].stacks;
        for (size_t i = 0; i < stacks->count; i++) {
            const struct stack_time *each = &stacks->items[i];
            if (each->site && (!longest || each->ns > longest->ns) &&
                stack_shows(stacks->catalog, each->stack, CALL))
                longest = each;
        }
    }
    return longest ? site_of_frame(device->catalog, longest->site) : (struct site){0};
}

double data_parallel_overhead(const struct device_report *device) {
    const struct cause_evidence *idle = &device->evidence[CAUSE_LAUNCH];
    return (double)(time_under(&idle->stacks, COPYING) + time_under(&idle->stacks, SPLITTING)) /
           (double)MAX(idle->ns, 1);
}
