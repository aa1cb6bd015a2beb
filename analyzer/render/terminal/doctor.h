/* What `gpuwhy doctor` prints. */
#pragma once

#include "describe/doctor_checks.h"

#include <stdio.h>

void doctor_print_text(const struct checkup *checkup, const struct health *health, FILE *out);
