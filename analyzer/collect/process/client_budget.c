#include "collect/process/client_budget.h"

#include "collect/process/versions.h"
#include "explain/ledger/own_delay.h"
#include "util/text.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Before this version, a graph's work may get the wrong launch in any window but the first. */
#define CUPTI_WITH_SOUND_GRAPHS 130101U
/* A smaller delay is not worth a probe's time. */
#define PROBE_DELAY_MIN (20 * MILLISECOND)
/* A larger difference has some other cause. */
#define COMPARED_COST_MAX (10LL * LAUNCH_COST_USUAL)

static bool is_traced(const struct client *client) {
    return client->shared->window_switches % 2 == 0;
}

static void count_steps(struct client *client, uint32_t stack) {
    struct stack_role_table *table = &client->job->budget.roles;
    struct client_budget *budget = &client->budget;
    table->catalog = &client->job->writer.catalog;
    if (stack >= table->stacks.count)
        stack_roles_update(table);
    const struct stack_roles *roles = stack_roles_of(table, stack);
    bool in_optimizer = roles->optimizer && !roles->in_model && !roles->trains;
    budget->cost.optimizer_steps += in_optimizer && !budget->in_optimizer;
    budget->cost.backward_passes += roles->trains && !budget->in_backward;
    budget->cost.trains |= in_optimizer || roles->trains;
    budget->in_optimizer = in_optimizer;
    budget->in_backward = roles->trains;
}

static void watch_for_graphs(struct client *client, uint32_t name) {
    if (name != client->budget.launch_name &&
        client->shared->cupti_version < CUPTI_WITH_SOUND_GRAPHS &&
        contains(catalog_text(&client->job->writer.catalog, name), "GraphLaunch"))
        client->job->budget.schedule.is_last = true;
    client->budget.launch_name = name;
}

/* The launches that are timed come as long after a tick as those of a burst. */
void client_budget_add_launch(struct client *client, const struct call *call) {
    struct client_budget *budget = &client->budget;
    if (client_process(client)->tracing != TRACING_ON)
        return;
    watch_for_graphs(client, call->name);
    if (!is_traced(client))
        return;
    if (++budget->launches_since_tick == BURST_TIMED_EVERY && !call_blocked_ns(call))
        launch_cost_add_traced(&budget->comparison, call->end - call->start);
    novelty_add_traced(&budget->novelty, call->stack);
    if (call->stack && client->job->budget.limit.budget)
        count_steps(client, call->stack);
}

void client_budget_add_api_call(struct client *client, const struct call *call) {
    delay_meter_add_call(&client->budget.meter, call);
    if (call->kind == CALL_LAUNCH)
        watch_for_graphs(client, call->name);
}

static void record_launch_cost(struct job_record *job, int64_t ns) {
    job->budget.has_launch_cost = true;
    job->budget.launch_cost = ns;
    job_add_fact(job, 0, format_text(FACT_LAUNCH_COST "=%" PRId64 "\n", ns + 1));
}

void client_budget_add_burst(struct client *client, const struct burst *burst, int64_t timed_ns) {
    client->job->budget.launcher = client->process;
    novelty_add_burst(&client->budget.novelty, burst);
    int64_t cost = timed_ns && timed_ns < BLOCKED_CALL
                       ? launch_cost_add_untraced(&client->budget.comparison, timed_ns)
                       : -1;
    if (cost >= 0 && cost <= COMPARED_COST_MAX)
        record_launch_cost(client->job, cost);
}

void client_budget_settle(struct client *client, int64_t time) {
    struct client_budget *budget = &client->budget;
    struct job_budget *job = &client->job->budget;
    int64_t length = budget->settled_at ? MIN(MAX(time - budget->settled_at, 0), SECOND) : 0;
    budget->settled_at = time;
    job->launches += (double)budget->meter.launches;
    bool has_launched = budget->meter.launches > 0;
    double delay = delay_meter_read(&budget->meter,
                                    job->has_launch_cost ? job->launch_cost : LAUNCH_COST_USUAL,
                                    length * (int64_t)MAX(client->gpus.used.count, 1));
    job->launcher = has_launched ? client->process : job->launcher;
    budget->all_delay_ns += delay;
    budget->launching_ns += has_launched ? length : 0;
    if (!job->probe.cupti_path && budget->all_delay_ns > 0) {
        job->probe.driver_path = versions_find_library(client->pid, "libcuda.so");
        job->probe.cupti_path = versions_find_library(client->pid, "libcupti");
    }
    budget->cost.ns += delay;
    budget->cost.length += length;
    budget->cost.costly_ns += delay > job->limit.budget * (double)length ? length : 0;
    if (budget->is_newcomer) {
        struct schedule own = schedule_begin(job->limit, 0);
        schedule_weigh(&own, &budget->cost, 0);
        budget->is_newcomer = !own.is_shut;
    } else if (budget->has_begun && budget->window == job->schedule.window)
        schedule_weigh(&job->schedule, &budget->cost, clock_ns(CLOCK_REALTIME));
}

void client_budget_steer(struct client *client) {
    struct client_budget *budget = &client->budget;
    budget->launches_since_tick = 0;
    if (client_process(client)->tracing != TRACING_ON)
        return;
    struct schedule *schedule = &client->job->budget.schedule;
    int64_t now = clock_ns(CLOCK_REALTIME);
    /* One that joins others between their windows has a first window of its own. */
    if (!budget->has_begun && (!client->job->budget.launcher || schedule->limit.period))
        *schedule = schedule_begin(client->job->budget.limit, now);
    else if (!budget->has_begun)
        budget->is_newcomer = schedule->is_shut || schedule->window;
    budget->has_begun = true;
    schedule_follow_clock(schedule, now);
    if (is_traced(client))
        budget->novelty.spell_start = 0;
    else
        schedule_open_early(schedule, novelty_find(&budget->novelty, now_ns()), now);
    if (budget->window != schedule->window && !budget->is_newcomer) {
        budget->window = schedule->window;
        budget->cost = (struct window_cost){.optimizer_steps = budget->cost.optimizer_steps,
                                            .backward_passes = budget->cost.backward_passes};
        budget->settled_at = now_ns();
    }
    struct shared_header *shared = client->shared;
    bool is_shut = schedule->is_shut && !budget->is_newcomer;
    if (shared->window_is_shut == is_shut)
        return;
    budget->has_windows = true;
    shared->window_is_shut = is_shut;
    shared->flusher_calls++;
    syscall(SYS_futex, &shared->flusher_calls, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void client_budget_leave(struct client *client) {
    struct client_budget *budget = &client->budget;
    struct job_budget *job = &client->job->budget;
    job->launcher = job->launcher == client->process ? 0 : job->launcher;
    job->launches += (double)budget->meter.launches;
    for (size_t slot = 0; slot < client->slots.count; slot++)
        job->hook_ns += (double)client->shared->slots[slot].hook_ns * HOOK_TIMED_EVERY;
    job->was_traced |= budget->has_begun;
    if (client->gpus.used.count &&
        budget->all_delay_ns > OWN_SHARE_MIN * (double)budget->launching_ns) {
        job->was_delayed = true;
        if (budget->all_delay_ns > PROBE_DELAY_MIN)
            job->device_to_probe = client->gpus.used.items->device;
    }
    delay_meter_free(&budget->meter);
    VEC_FREE(&budget->novelty.stacks);
    VEC_FREE(&budget->comparison.estimates);
}

bool job_budget_finish(struct job_record *job, bool may_meet_others) {
    struct job_budget *budget = &job->budget;
    const struct catalog *catalog = &job->writer.catalog;
    struct launch_probe *probe = &budget->probe;
    probe->gpu_uuid = catalog_text(catalog, catalog->devices.items[budget->device_to_probe].uuid);
    if (budget->has_launch_cost || !budget->was_traced)
        return false;
    budget->was_traced = false;
    probe->may_meet_others = may_meet_others;
    int64_t cost = budget->was_delayed ? -1 : LAUNCH_COST_USUAL;
    if (probe->gpu_uuid[0] && probe->cupti_path && probe->cupti_path[0] && probe->driver_path[0])
        cost = launch_cost_probe(probe);
    if (cost >= 0 && budget->was_delayed)
        cost += (int64_t)MIN(budget->hook_ns / MAX(budget->launches, 1), LAUNCH_COST_USUAL);
    if (cost >= 0)
        record_launch_cost(job, cost);
    return budget->device_to_probe;
}
