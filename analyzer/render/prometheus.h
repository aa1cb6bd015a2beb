/* A running job's figures in Prometheus's text format. */
#ifndef GPUWHY_RENDER_PROMETHEUS_H
#define GPUWHY_RENDER_PROMETHEUS_H

#include "explain/glance.h"

#include <stdio.h>

#define PROMETHEUS_START "# HELP gpuwhy_"

/* Figures that are not current are left out. `realtime` is the time of writing. */
void render_prometheus(const job_glance *job, int64_t realtime, FILE *out);

#endif
