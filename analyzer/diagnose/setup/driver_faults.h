/* What the diagnoses of a missing or broken driver share. */
#pragma once

#include "diagnose/diagnosis.h"

/* What the check found of the driver; DRIVER_READY if a GPU was there to be had all the same. */
enum driver_state driver_fault(const struct survey *survey);

/* Whether the driver's library is on this machine, but the loader does not take it. */
bool driver_is_misplaced(const struct survey *survey);

void describe_host(const struct host_survey *host, struct finding *finding);

/* How to get a GPU in a container, under Slurm or on a machine with none; else `otherwise`. */
const char *host_fix(const struct host_survey *host, const char *otherwise);
