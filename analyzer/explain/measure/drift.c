#include "explain/measure/drift.h"

#include "explain/measure/digest_merge.h"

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

void drift_find(struct device_report *device) {
    size_t count = device->trend_count;
    if (count < PARTS || device->steps < PARTS * PART_STEPS_MIN)
        return;
    double per_step[CAUSE_COUNT][PARTS];
    for (size_t part = 0; part < PARTS; part++) {
        struct trend_point sum = {0};
        for (size_t i = part * count / PARTS; i < (part + 1) * count / PARTS; i++)
            trend_point_add(&sum, &device->trend[i]);
        if (sum.steps < PART_STEPS_MIN)
            return;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            per_step[cause][part] = (double)sum.causes[cause] / (double)sum.steps;
    }
    double step = report_step_ns(device);
    for (enum cause cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++)
        if (grows(per_step[cause],
                  step * (device->steady.window_ns < SHORT_RUN ? SHORT_RUN_SHARE : FINDING_SHARE)))
            device->evidence[cause].drift =
                (struct drift){(int64_t)per_step[cause][0], (int64_t)per_step[cause][PARTS - 1]};
}
