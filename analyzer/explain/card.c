#include "explain/card.h"

#include "explain/analysis.h"

void card_observe(struct analysis *analysis, const struct event *event) {
    (void)analysis;
    (void)event;
}

void card_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to) {
    (void)device;
    (void)analysis;
    (void)ledger;
    (void)from;
    (void)to;
}

void card_books_free(struct card_books *books) {
    (void)books;
}

void placement_assess(struct report *report, const struct analysis *analysis, size_t first_device) {
    (void)report;
    (void)analysis;
    (void)first_device;
}

void placement_conclude(struct report *report) {
    (void)report;
}

void placement_free(struct placement *placement) {
    (void)placement;
}
