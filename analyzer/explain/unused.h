/* Why a job never used the GPU. */
#ifndef GPUWHY_EXPLAIN_UNUSED_H
#define GPUWHY_EXPLAIN_UNUSED_H

#include "explain/site.h"

struct analysis;
struct report;

struct unused {
    bool is_assessed;
};

/* For each analysis, after its capture has been assessed. */
void unused_assess(struct report *report, const struct analysis *analysis, bool input_is_whole);

/* For a report with no devices: whether it is sure that the GPU did no work. */
bool unused_is_certain(const struct report *report);
void unused_free(struct unused *unused);

#endif
