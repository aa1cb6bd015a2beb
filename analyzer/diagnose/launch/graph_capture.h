/* Whether a step can be launched as a graph, and what of it. */
#pragma once

#include "diagnose/diagnosis.h"

bool graph_is_stopped_by_read_backs(const struct launches *launches);

/* For the diagnoses whose fix is a graph. */
double graph_step_after(const struct evidence *evidence, double replayed_ns);
void graph_set_fix(const struct evidence *evidence, struct finding *finding);
