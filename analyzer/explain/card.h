/* Which card a device is, and what NVML saw of it. */
#ifndef GPUWHY_EXPLAIN_CARD_H
#define GPUWHY_EXPLAIN_CARD_H

#include "explain/site.h"
#include "model/events.h"

struct analysis;
struct device_report;
struct ledger;
struct report;

struct card {
    bool has_utilization;
    double utilization; /* by NVML, from 0 to 1 */
};
struct card_books {
    uint64_t readings;
};
struct placement {
    bool is_assessed;
};

void card_observe(struct analysis *analysis, const struct event *event);
void card_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to);
void card_books_free(struct card_books *books);

/* For each analysis, once its devices are in the report; then once for all, after they are sorted.
 */
void placement_assess(struct report *report, const struct analysis *analysis, size_t first_device);
void placement_conclude(struct report *report);
void placement_free(struct placement *placement);

#endif
