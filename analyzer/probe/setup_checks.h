/* The checks that the collector and `gpuwhy doctor` share. */
#pragma once

#include "probe/checked_process.h"
#include "util/fact_list.h"

#include <stdint.h>

/* Adds the facts that `survey_read` takes, within about `patience`. */
void inspect(const struct checked_process *process, int64_t patience, struct fact_list *facts);

/* Whether the process has a framework or a program that wants CUDA. It leaves the driver alone. */
bool inspect_finds_cuda(const struct checked_process *process, int64_t patience);
