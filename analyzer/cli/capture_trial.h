/* Whether gpuwhy can capture here, found by recording a job that only starts the driver. */
#ifndef GPUWHY_CLI_CAPTURE_TRIAL_H
#define GPUWHY_CLI_CAPTURE_TRIAL_H

#include "util/fact_list.h"

#include <stdint.h>

/* That job, where there is no Python. */
#define TRIAL_COMMAND "doctor-job"

/* Goes by the facts of the checkup so far, and adds to them. */
void capture_trial_run(int64_t patience, struct fact_list *facts);

#endif
