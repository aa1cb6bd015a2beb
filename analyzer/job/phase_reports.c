#include "job/phase_reports.h"

#include "diagnose/list.h"
#include "diagnose/phases/few_environments.h"
#include "diagnose/predict.h"
#include "explain/loading/worker_activity.h"
#include "explain/measure/cause_evidence.h"
#include "util/tally.h"

#define PHASE_SHARE_MIN 0.01
/* A pass after the last step, and no other, belongs to the loop only if it takes this much. */
#define LAST_PASS_SHARE_MIN 0.1

/* Evaluation follows the last epoch as it does the others. So does a save, but most of that comes
 * after the GPU's last work, and is not on the books. */
static bool counts_last_pass(const struct device_report *device, enum phase_kind phase) {
    return (phase == PHASE_EVALUATION || phase == PHASE_OTHER) &&
           (device->steady.phases[phase].ns || (double)device->teardown.phases[phase].ns >=
                                                   LAST_PASS_SHARE_MIN * report_window_ns(device));
}

static struct phase_figures figures_of(const struct device_report *device, enum phase_kind phase) {
    struct phase_figures figures = device->steady.phases[phase];
    if (counts_last_pass(device, phase))
        phase_figures_add(&figures, device->teardown.phases[phase]);
    return figures;
}

static int64_t run_time(const struct device_report *device) {
    const struct phase_figures *saves = &device->steady.phases[PHASE_CHECKPOINT];
    int64_t ns = device->steady.window_ns;
    if (saves->passes && device->teardown.phases[PHASE_CHECKPOINT].passes)
        ns += saves->ns / (int64_t)saves->passes;
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++)
        ns += counts_last_pass(device, phase) ? device->teardown.phases[phase].ns : 0;
    return ns;
}

/* The function that is the phase's, else the loop's call of the model. */
static struct stack_time find_call(const struct classified *classified) {
    struct tally calls = {0};
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        if (account->role == ROLE_STEPS)
            tally_add(&calls, account->stack, (int64_t)share->amount.count);
    }
    const struct stack_role_table *table = classified->roles;
    const struct stack *stacks = table->catalog->stacks.items;
    uint32_t stack = (uint32_t)tally_largest(&calls).key;
    uint32_t caller = stack_roles_of(table, stack)->phase_call;
    if (!caller || !phase_of_stack(table, classified->accounts, stack))
        return (struct stack_time){.stack = stack, .site = classify_site(table, stack)};
    uint32_t function = stack;
    while (stacks[function].caller && stacks[function].caller != caller)
        function = stacks[function].caller;
    return (struct stack_time){
        .stack = stack, .site = classify_site(table, caller), .callee = stacks[function].frame};
}

static struct stack_time longest_of(const struct stack_times *times) {
    struct stack_time longest = {0};
    VEC_EACH (time, times)
        longest = time->ns > longest.ns ? *time : longest;
    return longest;
}

static void clear_evidence(struct device_report *part) {
    for (struct cause_evidence *idle = part->evidence; idle < part->evidence + CAUSE_COUNT; idle++)
        *idle = (struct cause_evidence){.drift = part->phase == PHASE_TRAINING ? idle->drift
                                                                               : (struct drift){0}};
    part->steady = (struct period_summary){0};
    part->worker_activity = (struct worker_activity){0};
    part->blocking = (struct blocking_line){0};
    part->loader = (struct loader){0};
    part->replay = (struct replay_summary){0};
    part->launches = (struct launches){0};
    part->workers = 0;
    part->all_fixes_speedup = 0;
    memset(part->parts, 0, sizeof part->parts);
}

static struct device_report *report_phase(const struct device_report *device, enum phase_kind phase,
                                          struct analysis *analysis, const struct ledger *ledger,
                                          const struct steady_state *steady) {
    struct device_report *part = copy_bytes(device, sizeof *device);
    VEC_PUSH(&analysis->kept, part);
    part->phase = phase;
    clear_evidence(part);
    struct phase_figures figures = figures_of(device, phase);
    bool runs_to_end = counts_last_pass(device, phase);
    AUTO_FREE share_list shares =
        classify_between(&analysis->line_roles, &analysis->accounts, &steady->at_start,
                         runs_to_end ? &ledger->steps.totals : &steady->at_end, device->crowding);
    VEC_KEEP_IF(share, &shares, share->phase == phase);
    VEC_EACH (share, &shares)
        share->cause = phase == PHASE_CHECKPOINT ? CAUSE_CHECKPOINT : share->cause;
    struct classified classified = {&analysis->roles, &analysis->accounts, &shares,
                                    &analysis->groups, &analysis->kept};
    period_add(&part->steady, &classified);
    gather_cause_evidence(part, &classified);
    gather_worker_activity(part, &classified);
    const struct device_report *training = device->parts[PHASE_TRAINING];
    const struct pass_interval *length = &ledger->steps.phases.lengths[phase];
    const struct pass_interval *interval = &ledger->steps.phases.intervals[phase];
    struct stack_time call = phase == PHASE_CHECKPOINT
                                 ? longest_of(&part->evidence[CAUSE_CHECKPOINT].stacks)
                                 : find_call(&classified);
    part->recurrence = (struct recurrence){
        .run_ns = run_time(device),
        .passes = figures.passes,
        .last_passes = runs_to_end ? 0 : device->teardown.phases[phase].passes,
        .interval = interval->lead > 1 ? interval->steps : 0,
        .training_upload = training ? (double)training->steady.uploads.all.bytes /
                                          report_steps(device) / MAX(device->micro_batches, 1)
                                    : 0,
        .environment_ns = phase == PHASE_OTHER ? environment_time(&classified) : 0,
        .length = length->lead ? length->steps : 0,
        .call = call,
        .within = phase_of_stack(&analysis->roles, &analysis->accounts, call.stack)};
    if (phase != PHASE_TRAINING) {
        part->steps = MAX(phase == PHASE_CHECKPOINT ? figures.passes : figures.steps, 1);
        part->basis = BASIS_LOOP;
        part->step_duration_count = 0;
        part->median_step_ns = (int64_t)report_step_ns(part);
    }
    if (phase == PHASE_CHECKPOINT)
        part->evidence[CAUSE_CHECKPOINT].diagnosis = general_diagnosis(CAUSE_CHECKPOINT);
    else
        predict_device(part, analysis, ledger, steady->start,
                       runs_to_end ? END_OF_TIME : steady->end);
    return part;
}

void phase_reports_add(struct device_report *device, struct analysis *analysis,
                       const struct ledger *ledger, const struct steady_state *steady) {
    if (!steady || catalog_is_imported(&analysis->catalog) || report_has_one_phase(device))
        return;
    bool matters[LOOP_PHASES] = {false};
    for (enum phase_kind phase = PHASE_TRAINING + 1; phase < LOOP_PHASES; phase++) {
        matters[phase] =
            (double)figures_of(device, phase).ns >= PHASE_SHARE_MIN * (double)run_time(device);
        matters[PHASE_TRAINING] |= matters[phase];
    }
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++)
        if (matters[phase])
            device->parts[phase] = report_phase(device, phase, analysis, ledger, steady);
}
