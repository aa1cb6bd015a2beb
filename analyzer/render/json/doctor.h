/* What `gpuwhy doctor --json` prints. */
#pragma once

#include "describe/doctor_checks.h"

#include <stdio.h>

void doctor_print_json(const struct checkup *checkup, const struct health *health, FILE *out);
