/* Running a phase less often: by how much, what that buys, and how the job is told to. */
#pragma once

#include "diagnose/diagnosis.h"

struct less_often {
    unsigned factor; /* 0 for a phase that ran once */
    double saved_ns;
    bool takes_saves; /* with it, since they come only after it */
};

/* For evaluation or saving, on a device that has a report on that phase. */
struct less_often less_often_of(const struct device_report *device, enum phase_kind phase);

/* What to change, as a clause that may follow "evaluate less often: ". */
struct label advise_less_often(const struct evidence *evidence, struct finding *finding);
