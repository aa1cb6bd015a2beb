/* The one rule on whether enough of a run was seen, for the headline, the findings and the limits.
 * What was not seen leaves a least and a most that the idle share can be. A limit between the two
 * is neither met nor missed. */
#pragma once

#include "results/report.h"

struct judgement {
    enum doubt doubt; /* if there is any, the rest may be 0 */
    bool is_over;
    double share; /* of what was seen */
    double least;
};

/* Whether the GPUs were idle for more than a share of the time, not counting waits for other ranks.
 * Nothing can be said of a report that is inconclusive. */
struct judgement verdict_against_limit(const struct report *report, double limit);

/* Counts against a device what its recording is known to lack. */
void verdict_count_unread(struct device_report *device, struct ending ending);

/* Gives a device the doubt that it would have if it were the whole job. */
void verdict_doubt_device(struct device_report *device);

/* Sets the report's verdict and doubt. */
void verdict_decide(struct report *report);
