/* How much of the chip the kernels could fill. */
#ifndef GPUWHY_EXPLAIN_FILL_H
#define GPUWHY_EXPLAIN_FILL_H

#include "explain/site.h"
#include "model/events.h"

struct analysis;
struct device_report;
struct ledger;
struct report;

struct fill {
    bool is_known;
};
struct fill_books {
    uint64_t kernels;
};

void fill_observe(struct analysis *analysis, const struct ledger *ledger, const struct work *work);
void fill_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to);
void fill_books_free(struct fill_books *books);

#endif
