#pragma once

#include "results/report.h"

#include <stdio.h>

void render_json(const struct report *report, FILE *out);
