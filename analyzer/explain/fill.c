#include "explain/fill.h"

#include "explain/analysis.h"

void fill_observe(struct analysis *analysis, const struct ledger *ledger, const struct work *work) {
    (void)analysis;
    (void)ledger;
    (void)work;
}

void fill_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to) {
    (void)device;
    (void)analysis;
    (void)ledger;
    (void)from;
    (void)to;
}

void fill_books_free(struct fill_books *books) {
    (void)books;
}
