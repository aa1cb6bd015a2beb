/* The parts of the text outputs. */
#pragma once

#include "diagnose/finding.h"
#include "results/device.h"

#include <stdio.h>

/* Under its own headline. */
void print_finding(const struct finding *finding, FILE *out);
void print_findings(const finding_list *findings, enum section section, FILE *out);

/* The first few on a device's idle time. Returns whether that was all of them. */
bool print_idle_findings(const finding_list *findings, const struct device_report *device,
                         size_t most, FILE *out);

/* The three figures and the top kernels, as a table. */
void fill_print(const struct device_report *device, FILE *out);
