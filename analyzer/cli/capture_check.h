/* Whether gpuwhy can capture here, found by recording a job that only starts the driver. */
#pragma once

#include "util/fact_list.h"

#include <stdint.h>

/* That job, where there is no Python. */
#define TRIAL_COMMAND "doctor-job"

/* Goes by the facts of the checkup so far, and adds to them. */
void capture_trial_run(int64_t patience, struct fact_list *facts);
