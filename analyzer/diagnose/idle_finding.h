/* The finding on a bottleneck: what is said of any cause, around the words of its diagnosis. */
#pragma once

#include "diagnose/finding.h"

struct finding idle_finding(const struct report *report, const struct bottleneck *bottleneck);
