/* A rollout that calls the policy on a few environments at a time, and waits for each action. */
#include "diagnose/phases/few_environments.h"

#include "diagnose/phases/phase_words.h"
#include "diagnose/settings.h"

#include <inttypes.h>

#define FACTOR 4U
/* A shorter rollout is off-policy, where more environments mean fewer updates for each sample, or
 * would be left too short to estimate advantages. */
#define ROLLOUT_STEPS_MIN 64U
#define SPEEDUP_MIN 1.3

/* The user's own is known by its method's name. */
static bool steps_environment(const struct stack_role_table *roles, uint32_t stack) {
    const struct catalog *catalog = roles->catalog;
    const struct sign *libraries =
        SIGNS({"/vec_env/", NULL}, {"gymnasium/", NULL}, {"/gym/", NULL}, {"/envpool/", NULL});
    const struct sign *own = SIGNS({".py", "step"});
    for (; stack; stack = catalog->stacks.items[stack].caller) {
        uint32_t frame = catalog->stacks.items[stack].frame;
        bool is_users = (roles->frames.items[frame].roles & FRAME_USER) &&
                        !stack_roles_of(roles, stack)->in_model;
        if (frame_shows(catalog, frame, libraries) ||
            (is_users && frame_shows(catalog, frame, own)))
            return true;
    }
    return false;
}

/* A brief step just after a read-back is put down to that, so only its sample shows it. */
int64_t environment_time(const struct classified *classified) {
    int64_t ns = 0;
    VEC_EACH (share, classified->shares)
        if (account_of(classified, share)->role == ROLE_IDLE &&
            steps_environment(classified->roles, share->sample ? share->sample : share->stack))
            ns += share->amount.ns;
    return ns;
}

/* The environments' own time is for each of them, and the rest for each call of the policy. */
static double step_after(const struct evidence *evidence, double replayed_ns) {
    (void)replayed_ns;
    double own = (double)evidence->device->recurrence.environment_ns;
    return (own + (report_window_ns(evidence->device) - own) / FACTOR) / evidence->steps;
}

static bool applies(const struct evidence *evidence) {
    const struct device_report *part = evidence->device;
    return part->phase == PHASE_OTHER &&
           !stack_shows(part->catalog, part->recurrence.call.stack,
                        SIGNS({"off_policy_algorithm.py", NULL})) &&
           part->recurrence.length >= ROLLOUT_STEPS_MIN &&
           part->steady.downloads.all.count * 2 > part->steps &&
           part->steady.idle_ns > part->steady.busy_ns &&
           (part->recurrence.environment_ns > 0 ||
            time_with(&part->evidence[CAUSE_SYNC].stacks, CODE_GIVES_ACTION) > 0) &&
           report_step_ns(part) >= SPEEDUP_MIN * step_after(evidence, 0);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device;
    uint64_t steps = part->recurrence.length;
    locate_phase(evidence, finding);
    finding->label = tr("few environments");
    SET_HEADLINE(finding,
                 tr("Rollouts take %s of the time, with too few environments to keep it busy."),
                 percent_label(report_window_ns(part), (double)part->recurrence.run_ns).text);
    describe_passes(evidence, finding);
    SAY(finding,
        tr("Each calls the policy %" PRIu64
           " times and waits for its actions. The environments take %s of that."),
        steps, percent_label((double)part->recurrence.environment_ns, report_window_ns(part)).text);
    struct label change = format_label(
        tr("step %u times as many environments at once, for %" PRIu64 " steps a rollout"), FACTOR,
        steps / FACTOR);
    if (setting_name(evidence, KNOB_ENVIRONMENTS)) {
        struct label more = advise_factor(evidence, finding, KNOB_ENVIRONMENTS, FACTOR);
        change = format_label(
            tr("set %s and %s"), more.text,
            advise_number(evidence, finding, KNOB_ROLLOUT_STEPS, steps, steps / FACTOR).text);
    }
    SET_FIX(finding,
            tr("%s, so that each update has as many samples. Risk: advantages are estimated over "
               "shorter stretches. A policy this small may also be faster on the CPU."),
            change.text);
}

const struct diagnosis FEW_ENVIRONMENTS = {
    .id = "few_environments",
    .causes = CAUSE_BIT(CAUSE_LAUNCH) | CAUSE_BIT(CAUSE_SYNC),
    .applies = applies,
    .step_after = step_after,
    .proviso = TR_LATER(", for the same number of samples"),
    .also_removes = CAUSE_BIT(CAUSE_LAUNCH) | CAUSE_BIT(CAUSE_SYNC) | CAUSE_BIT(CAUSE_TRANSFER),
    .describe = describe,
};
