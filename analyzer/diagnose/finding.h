/* The sentences of a finding on idle time: those of its cause, and those on ranks that wait for it.
 */
#pragma once

#include "diagnose/advice.h"

const char *finding_label(const struct report *report, const struct bottleneck *finding);
const char *finding_headline(const struct report *report, const struct bottleneck *finding);
sentences finding_evidence(const struct report *report, const struct bottleneck *finding);

/* New texts. */
char *finding_fix(const struct report *report, const struct bottleneck *finding);
char *finding_prediction(const struct report *report, const struct bottleneck *finding);
