#include "explain/drift.h"

#include "explain/summary.h"

#define PARTS 4U
#define PART_STEPS_MIN 4U
/* From the first part to the last, and at least from each to the next: one jump is no drift. */
#define GROWTH 1.5
#define RISE_SHARE 0.05
/* In a short run, a busy spell of the machine looks like a small drift. */
#define SHORT_RUN (60 * SECOND)
#define SHORT_RUN_SHARE 0.15

static bool grows(const double *parts, double least) {
    double growth = parts[PARTS - 1] - parts[0];
    for (size_t i = 1; i < PARTS; i++)
        if (parts[i] - parts[i - 1] < RISE_SHARE * growth)
            return false;
    return parts[PARTS - 1] >= GROWTH * parts[0] && growth >= least;
}

void drift_find(struct device_report *device, const struct analysis *analysis,
                const struct steady_state *steady) {
    size_t count = steady->milestones.count;
    if (count < PARTS || steady->boundaries <= PARTS * PART_STEPS_MIN)
        return;
    double per_step[CAUSE_COUNT][PARTS];
    count -= VEC_LAST(&steady->milestones)->step + PART_STEPS_MIN >= steady->boundaries_passed;
    struct milestone last = {steady->boundaries_passed - 1, steady->at_end};
    for (size_t part = 0; part < PARTS; part++) {
        const struct milestone *from = &steady->milestones.items[part * count / PARTS];
        const struct milestone *to =
            part + 1 < PARTS ? &steady->milestones.items[(part + 1) * count / PARTS] : &last;
        if (to->step - from->step < PART_STEPS_MIN)
            return;
        struct period_summary summary =
            summary_between(&analysis->habits, &analysis->accounts, &from->totals, &to->totals);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            per_step[cause][part] = (double)summary.causes[cause] / (double)(to->step - from->step);
    }
    double step = report_step_ns(device);
    for (enum cause cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++)
        if (grows(per_step[cause],
                  step * (device->steady.window_ns < SHORT_RUN ? SHORT_RUN_SHARE : FINDING_SHARE)))
            device->evidence[cause].drift =
                (struct drift){(int64_t)per_step[cause][0], (int64_t)per_step[cause][PARTS - 1]};
}
