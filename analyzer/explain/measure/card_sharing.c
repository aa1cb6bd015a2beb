#include "explain/measure/card_sharing.h"

#include "util/time.h"

/* Less is the noise of a context that holds memory. */
#define WORKING_LOAD 0.05
#define SHARED_LOAD 0.10
/* Without NVML's word on who works, it takes more, and for longer. */
#define EXCESS_LOAD 0.25
#define EXCESS_NS_MIN SECOND
/* NVML may count a GPU as busy for a little around each operation. */
#define OPERATION_BLUR (30 * MICROSECOND)

DEFINE_ORDER(compare_tenants, struct tenant, COMPARE(b->load, a->load) ?: COMPARE(a->pid, b->pid))

/* Its work is taken to be even from the first to the last. A single reading may be a start-up. */
static double load_between(const struct tenant_totals *tenant, int64_t from, int64_t to) {
    int64_t overlap = MIN(tenant->last_work, to) - MAX(tenant->first_work, from);
    if (tenant->working_readings < 2 || overlap <= 0)
        return 0;
    double rate = tenant->work_ns / (double)(tenant->last_work - tenant->first_work);
    return MIN(rate, 1) * (double)overlap / (double)(to - from);
}

void sharing_gather(struct sharing *sharing, const struct device_readings *readings,
                    uint32_t contexts, int64_t from, int64_t to) {
    from = MAX(from, readings->listed_from);
    to = MIN(to, readings->listed_to);
    AUTO_FREE VEC(struct tenant) tenants = {0};
    VEC_EACH (tenant, &readings->tenants)
        VEC_PUSH(&tenants,
                 (struct tenant){tenant->pid, tenant->mebibytes, load_between(tenant, from, to)});
    VEC_SORT(&tenants, compare_tenants);
    *sharing = (struct sharing){.contexts = contexts, .has_loads = readings->has_loads};
    VEC_EACH (tenant, &tenants)
        if (sharing->tenant_count < TENANTS_MAX)
            sharing->tenants[sharing->tenant_count++] = *tenant;
}

static double busy_share(const struct period_summary *period) {
    return (double)period->busy_ns / (double)MAX(period->window_ns, 1);
}

/* The least by which NVML's utilisation is over all that the job's own work could give. */
static double excess_load(const struct device_report *device, const struct card_use *use) {
    const struct card *card = &device->card;
    const struct device_report *kept = device->recent ? device->recent : device;
    const struct period_summary *period = report_period(kept);
    if (card->metered_ns < EXCESS_NS_MIN || use->devices > 1 || use->may_have_unseen_work ||
        kept->unseen_ns || period->scaled_ns || period->hole_ns || period->window_ns <= 0)
        return 0;
    double operations = (double)period->kernels.count + (double)period->graphs +
                        (double)period->uploads.all.count + (double)period->downloads.all.count;
    double own = (double)period->busy_ns + (double)period->uploads.alone_ns +
                 (double)period->downloads.alone_ns + operations * OPERATION_BLUR;
    return card->utilization - own / MIN(card->metered_ns, (double)period->window_ns);
}

/* False unless NVML's pids are the job's kind, which in a container they are not. Under MPS they
 * are, but the job's work may be put down to the server. */
static bool judge_by_pid(struct sharing *sharing, const struct placement *placement,
                         const struct card_use *use, double own_busy) {
    bool knows_job = false;
    double own_load = 0;
    struct sharing found = *sharing;
    for (const struct tenant *tenant = sharing->tenants;
         tenant < sharing->tenants + sharing->tenant_count; tenant++) {
        if (placement_has_process(placement, use, tenant->pid)) {
            knows_job = true;
            own_load += tenant->load;
        } else if (tenant->load >= WORKING_LOAD) {
            found.busiest = found.others++ ? found.busiest : *tenant;
            found.other_load = MIN(found.other_load + tenant->load, 1);
        }
    }
    if (!knows_job || (own_load == 0 && own_busy >= WORKING_LOAD))
        return false;
    found.sign = SHARING_BY_PID;
    if (found.other_load >= SHARED_LOAD)
        *sharing = found;
    return true;
}

/* Any of them may be the job's, so only the least busy are sure to add up to the others' work. */
static bool judge_by_count(struct sharing *sharing, const struct card_use *use, double excess) {
    uint32_t others = 0;
    double load = 0;
    for (uint32_t i = use->workers; i < sharing->tenant_count; i++) {
        if (sharing->tenants[i].load >= WORKING_LOAD) {
            others++;
            load += sharing->tenants[i].load;
        }
    }
    if (!others || MAX(load, excess) < SHARED_LOAD)
        return false;
    sharing->sign = SHARING_BY_COUNT;
    sharing->others = others;
    sharing->other_load = MIN(MAX(load, excess), 1);
    return true;
}

void sharing_judge(struct device_report *device, const struct placement *placement,
                   const struct card_use *use) {
    struct sharing *sharing = &device->card.sharing;
    double own_busy = busy_share(report_period(device));
    double excess = excess_load(device, use);
    if (sharing->has_loads && (judge_by_pid(sharing, placement, use, own_busy) ||
                               judge_by_count(sharing, use, excess) || own_busy >= SHARED_LOAD))
        return;
    /* If NVML lists just the job's own contexts, the rest is a display's. */
    if (excess >= EXCESS_LOAD && (!sharing->contexts || sharing->contexts > use->contexts)) {
        sharing->sign = SHARING_BY_EXCESS;
        sharing->other_load = excess;
    }
}
