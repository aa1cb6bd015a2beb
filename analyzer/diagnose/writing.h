/* What the files that write a finding's sentences share. */
#pragma once

#include "diagnose/advice.h"
#include "text/language.h"
#include "text/units.h"

struct writing {
    sentences list;
    const struct device_report *device;
    const struct cause_evidence *evidence;
    double steps;
    const char *period; /* what the figures are per, within a sentence and at its start */
    const char *period_first;
};

#define SAY(writing, ...) VEC_PUSH(&(writing)->list, format_text(__VA_ARGS__))

static inline struct label per_step(const struct writing *writing, int64_t ns) {
    return duration_label((double)ns / writing->steps);
}

static inline bool matters(const struct writing *writing, int64_t ns) {
    return ns > 0 && (double)ns >= MENTION_SHARE * (double)writing->evidence->ns;
}

static inline const char *period_name(const struct device_report *device) {
    return !device->has_steps              ? tr("the trace")
           : device->basis == BASIS_REPEAT ? tr("each repeat")
                                           : tr("each step");
}

static inline struct writing writing_start(const struct device_report *device, enum cause cause) {
    return (struct writing){.device = device,
                            .evidence = &device->evidence[cause],
                            .steps = report_steps(device),
                            .period = period_name(device),
                            .period_first = !device->has_steps              ? tr("The trace")
                                            : device->basis == BASIS_REPEAT ? tr("Each repeat")
                                                                            : tr("Each step")};
}

void describe_cores(struct writing *writing);
void describe_loader(struct writing *writing);
