#include "explain/ranks/ranks.h"

#include "explain/ranks/late_ranks.h"
#include "explain/ranks/siblings.h"
#include "util/text.h"

/* In the order in which ranks are looked for. SLURM_NTASKS is also set in a batch script, which is
 * no rank. */
static const char *const SIZE_VARIABLES[] = {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE",
                                             "SLURM_STEP_NUM_TASKS"};

int32_t ranks_world_size(const struct catalog *catalog, uint32_t process) {
    const char *environment = catalog_text(catalog, catalog->processes.items[process].environment);
    const char *value = catalog_fact(catalog, 0, 0, "world_size");
    for (size_t i = 0; !value && i < COUNT_OF(SIZE_VARIABLES); i++)
        value = listed_value(environment, SIZE_VARIABLES[i]);
    long size = value ? strtol(value, NULL, 10) : 0;
    return size > 0 && size <= INT32_MAX ? (int32_t)size : 0;
}

static void find_missing(struct report *report) {
    struct ranks *ranks = &report->ranks;
    VEC_EACH (device, &report->devices)
        if (device->rank >= 0)
            ranks->world_size = MAX(ranks->world_size, device->exchange.world_size);
    int32_t next = 0;
    VEC_EACH (device, &report->devices) {
        if (device->rank < next || device->rank >= ranks->world_size)
            continue;
        if (device->rank > next)
            VEC_PUSH(&ranks->missing, (struct rank_range){next, device->rank - 1});
        next = device->rank + 1;
    }
    if (next < ranks->world_size)
        VEC_PUSH(&ranks->missing, (struct rank_range){next, ranks->world_size - 1});
}

/* A rank may touch a second GPU, but its collectives and most of its work are on one. Two inputs
 * for one rank are two runs, which have nothing to do with each other. */
static rank_devices choose_members(struct report *report) {
    rank_devices members = {0};
    VEC_EACH (device, &report->devices) {
        if (device->rank < 0 || device->doubt || device->is_estimated)
            continue;
        struct device_report *last = members.count ? *VEC_LAST(&members) : NULL;
        if (!last || last->rank != device->rank) {
            VEC_PUSH(&members, device);
        } else if (last->input != device->input) {
            VEC_FREE(&members);
            break;
        } else if (device->whole.busy_ns > last->whole.busy_ns) {
            *VEC_LAST(&members) = device;
        }
    }
    return members;
}

typedef double (*time_of)(const struct device_report *device);

/* Where only totals are known, the rank that spends least on something that all do together is the
 * last, and the others wait for the difference. Their periods may differ, so the arrivals are
 * scaled to the first one's. */
static arrival_list compare_totals(const rank_devices *members, time_of measure) {
    arrival_list arrivals = {0};
    double least = 1;
    VEC_EACH (member, members)
        least = MIN(least, measure(*member) / report_window_ns(*member));
    VEC_EACH (member, members) {
        double weight = report_window_ns(*member) / report_window_ns(members->items[0]);
        double excess = MAX(measure(*member) - least * report_window_ns(*member), 0) / weight;
        VEC_PUSH(&arrivals, (struct arrival){*member, excess, excess, weight, true});
    }
    return arrivals;
}

static double host_exchange_ns(const struct device_report *device) {
    return (double)MAX(
        report_period(device)->causes[CAUSE_PEER_WAIT] -
            report_detail_on(device, CAUSE_PEER_WAIT)->evidence[CAUSE_PEER_WAIT].other_gpu_ns,
        0);
}

/* Gloo and MPI exchange on the host, and have no kernels to match. */
static void split_host_waits(const rank_devices *members) {
    AUTO_FREE arrival_list arrivals = compare_totals(members, host_exchange_ns);
    VEC_EACH (arrival, &arrivals)
        arrival->device->exchange.host_waiting_ns = arrival->wasted_ns * arrival->weight;
    matching_blame(&arrivals);
}

/* What is left if all its collectives communicate for as long as the matched ones. */
static double surplus_ns(const struct device_report *device) {
    const struct exchange *exchange = &device->exchange;
    return (double)report_period(device)->exchange_ns - exchange->waiting_ns -
           exchange->communicating_ns;
}

static void scale_blame(struct exchange *exchange, double factor) {
    exchange->late_ns *= factor;
    exchange->held_ns *= factor;
    exchange->margin_ns *= factor;
}

/* The logs hold the latest collectives, and the totals the whole run. The matched ones are scaled
 * up as far as the totals allow. What is left and common to all ranks is communication; the rest is
 * waiting, as for a checkpoint long ago. */
static void extend_to_period(struct ranks *ranks, const rank_devices *members) {
    double seen = 0;
    double extended = 0;
    VEC_EACH (member, members) {
        struct exchange *exchange = &(*member)->exchange;
        const struct period_summary *period = report_period(*member);
        double scale = (double)period->collectives / (double)MAX(exchange->matched, 1);
        ranks->is_sampled |= exchange->log.count < (*member)->whole.collectives;
        seen += exchange->waiting_ns;
        exchange->is_split = true;
        exchange->is_in_pipeline = exchange->paired_ns > exchange->waiting_ns / 2;
        exchange->communicating_ns =
            MIN(exchange->communicating_ns * scale, (double)period->exchange_ns);
        exchange->waiting_ns = MIN(exchange->waiting_ns * scale,
                                   (double)period->exchange_ns - exchange->communicating_ns);
        extended += exchange->waiting_ns;
    }
    VEC_EACH (member, members)
        scale_blame(&(*member)->exchange, seen > 0 ? extended / seen : 1);
    AUTO_FREE arrival_list arrivals = compare_totals(members, surplus_ns);
    VEC_EACH (arrival, &arrivals) {
        struct exchange *exchange = &arrival->device->exchange;
        exchange->waiting_ns += arrival->wasted_ns * arrival->weight;
        exchange->communicating_ns =
            (double)report_period(arrival->device)->exchange_ns - exchange->waiting_ns;
    }
    matching_blame(&arrivals);
}

/* Collectives that end together show that ranks are in one job. Without that, they must at least
 * take equally long over a step. */
static bool keep_in_step(const rank_devices *members) {
    double shortest = END_OF_TIME;
    double longest = 0;
    VEC_EACH (member, members) {
        if (!(*member)->has_steps)
            return false;
        shortest = MIN(shortest, report_step_ns(*member));
        longest = MAX(longest, report_step_ns(*member));
    }
    return longest < 1.5 * shortest;
}

void ranks_compare(struct report *report) {
    struct ranks *ranks = &report->ranks;
    find_missing(report);
    AUTO_FREE rank_devices members = choose_members(report);
    VEC_KEEP_IF(member, &members, report_is_steady(*member));
    AUTO_FREE rank_devices on_device = {0};
    VEC_EACH (member, &members)
        if (report_period(*member)->collectives)
            VEC_PUSH(&on_device, *member);
    if (on_device.count > 1)
        matching_run(ranks, &on_device);
    bool are_alike = on_device.count < 2 || matching_roles_are_alike(&on_device);
    if (members.count > 1 && (ranks->matched || (are_alike && keep_in_step(&members)))) {
        ranks->compared = members.count;
        if (on_device.count > 1)
            extend_to_period(ranks, &on_device);
        split_host_waits(&members);
        lateness_judge(ranks, &members);
    }
    siblings_compare(report);
}

bool ranks_excuse(const struct report *report, const struct device_report *device) {
    return report->ranks.has_late_rank && !device->exchange.lateness &&
           exchange_waiting_ns(&device->exchange) >= FINDING_SHARE * report_window_ns(device);
}
