/* What the text report and the page both say of a run as a whole. */
#pragma once

#include "diagnose/finding.h"
#include "text/units.h"

/* The device that a report is chiefly about, or NULL if there is none. */
const struct device_report *overview_device(const struct report *report);

/* New texts: the job and its GPU, if there is one; and the period that the figures cover. */
char *overview_title(const struct report *report, const struct device_report *device);
char *overview_period(const struct device_report *device);

/* Empty for a job that never used a GPU, whose remark says so. */
sentences overview_verdict(const struct report *report, const struct device_report *device);

/* What idle time costs, and what the verdict leaves out. */
sentences overview_caveats(const struct report *report, const struct device_report *device);

/* A part of the average step. */
enum row_kind { ROW_WORKING, ROW_COMMUNICATING, ROW_WAITING, ROW_IDLE, ROW_REST };

struct row {
    enum row_kind kind;
    enum cause cause; /* of an idle row */
    int64_t ns;       /* over the whole period */
    const char *label;
    struct site site;
    struct label place; /* the site, or what it calls where other rows have that site too */
};

static inline bool row_is_useful(const struct row *row) {
    return row->kind == ROW_WORKING || row->kind == ROW_COMMUNICATING;
}

#define OVERVIEW_ROWS_MAX (CAUSE_COUNT + 4)

/* Rows under this share of a step are always summed into one. */
#define ROW_SHARE_MIN 0.002

/* The report that the rows are of: that on training, if the device has several phases. */
const struct device_report *overview_step(const struct device_report *device);

/* The longest first, and then the rest. Returns how many there are. */
size_t overview_rows(const struct device_report *whole, struct row rows[OVERVIEW_ROWS_MAX],
                     double least_share);

/* A new text. */
char *overview_rows_title(const struct device_report *whole);

/* A new text on all of a device's fixes together, or NULL. */
char *overview_all_fixes(const struct report *report, const struct device_report *device);

/* Of causes that are no finding yet. A finding has it in its evidence. */
sentences overview_drift(const struct device_report *device);

sentences overview_notes(const struct report *report, bool in_full);
