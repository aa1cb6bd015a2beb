/* A running job's figures in Prometheus's text format. */
#pragma once

#include "job/live_summary.h"

#include <stdio.h>

#define PROMETHEUS_START "# HELP gpuwhy_"

/* Figures that are not current are left out. `realtime` is the time of writing. */
void render_prometheus(const live_job *job, int64_t realtime, FILE *out);
