/* The phases of a run, as the rows of a table. */
#pragma once

#include "text/sentences.h"
#include "text/units.h"

struct phase_row {
    enum phase_kind kind;
    const char *label;
    int64_t ns;
    double share;
    struct label detail;
};

/* In order. Returns how many there are: none for a trace, which holds only a part of a run. */
size_t phase_rows(const struct device_report *device, struct phase_row rows[PHASE_COUNT]);

struct label phase_rows_title(const struct device_report *device);

/* A sentence on what the start-up went on, if it was long or `always`. */
sentences startup_sentences(const struct device_report *device, bool always);
